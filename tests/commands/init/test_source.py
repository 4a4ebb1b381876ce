"""The workflows name the commit from which the package was installed."""

import json

import pytest

COMMIT = "0123456789abcdef0123456789abcdef01234567"
GIT = {"vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("origin", "address"),
    [
        (GIT | {"url": "https://github.com/ada/score.card"}, f"ada/score.card@{COMMIT}"),
        (GIT | {"url": "https://x:hunter2@GitHub.com/ada/card.git/"}, f"ada/card@{COMMIT}"),
        (
            GIT | {"url": "ssh://git@github.com/ada/all.git", "subdirectory": "tools/card"},
            f"ada/all/tools/card@{COMMIT}",
        ),
        ({"url": f"https://github.com/ada/card/archive/{COMMIT}.tar.gz", "archive_info": {}}, f"ada/card@{COMMIT}"),
        ({"url": "https://github.com/ada/card/archive/refs/tags/v1.0.zip", "archive_info": {}}, "ada/card@v1.0"),
        (GIT | {"url": "https://github.com.example.org/ada/card"}, None),
        (GIT | {"url": "file:///home/ada/github.com/ada/card"}, None),
        (None, None),
    ],
)
def test_a_copy_from_github_writes_workflows_with_no_placeholder(two_servers, tmp_path, monkeypatch, origin, address):
    (installed := tmp_path / "site/tool_scorecard-0.1.0.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Name: tool-scorecard\nVersion: 0.1.0\n")
    if origin:
        (installed / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(installed.parent)

    advice = two_servers.run("init").stdout
    workflows = [path.read_text() for path in two_servers.root.glob(".github/workflows/*")]
    assert ["REPLACE-ME" in text or "placeholder" in text for text in (advice, *workflows)] == [not address] * 3
    assert [f"- uses: {address}\n" in text for text in workflows] == [bool(address)] * 2
