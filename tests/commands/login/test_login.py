"""`login`, and what the other commands do with its tokens."""

import re
import shlex
import stat
import time
import webbrowser
from types import SimpleNamespace

import httpx
import pytest

from tests.commands.login.oauth import Issuer, Protected
from tests.commands.serve.conftest import listening, serve  # noqa: F401
from tests.commands.serve.test_http import Session, events, http  # noqa: F401
from tests.commands.serve.test_pasting import entry_of, run_as_a_client
from tests.scripted import call, results_in, say
from tests.servers.remote import Remote, text_result
from tests.servers.test_remote import SCENARIO, outcome

each_transport = pytest.mark.parametrize("path", ["mcp", "sse"])


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(autouse=True)
def browser(monkeypatch):
    """Stands in for the user's browser. `opened` holds each address, and `pages` the response that it ended at."""
    seen = SimpleNamespace(opened=[], pages=[])

    def visit(url):
        seen.opened.append(url)
        seen.pages.append(httpx.get(url, follow_redirects=True, trust_env=False))

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setenv("BROWSER", "true")  # for other processes
    return seen


@pytest.fixture
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture
def remote(project, model, issuer):
    with Protected(issuer) as server:
        use(project, f"{server.url}/mcp")
        project.write("scenarios/rye.yaml", SCENARIO)
        model.script = lambda body: say(r[-1]) if (r := results_in(body)) else call("find_notes", query="rye")
        yield server


def use(project, url, settings=None, **keys):
    project.servers(settings, notes={"url": url, "execute": True, "timeout": 20, **keys})


def leaked(issuer, *texts):
    assert issuer.issued
    return [value for value in issuer.issued if value in repr(texts)]


def test_after_a_login_a_sweep_is_let_in_and_no_token_gets_out(project, model, issuer, remote, state, caplog):
    caplog.set_level("DEBUG", "mcp.client.oauth")
    assert "Run `scorecard login notes`" in project.run("lock", exit=3).stderr
    assert not state.exists()

    signed_in = project.run("login")
    assert "Signed in to 'notes', which lists 2 tools." in signed_in.stdout
    remote.repeats = {}
    swept = project.run("sweep")
    assert results_in(model.requests[-1]) == ["On page 41, for Bearer [hidden]"]
    assert project.journals()
    assert not leaked(issuer, signed_in.output, swept.output, project.files(), model.requests, caplog.text)
    (store,) = state.glob("scorecard/logins/*/*")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store, store.parent)] == [0o600, 0o700]


@pytest.mark.slow
@each_transport
def test_a_token_that_is_rejected_during_a_trial_is_renewed_and_hidden(project, model, issuer, remote, path):
    use(project, f"{remote.url}/{path}")
    project.run("login", "notes")
    remote.repeats = {}

    def script(body):
        if len(results_in(body)) == 2:
            return say("On page 41.")
        issuer.access.clear()
        return call("find_notes", query=f"rye {len(results_in(body))}")

    model.script = script
    assert outcome(project) == 1
    assert issuer.grants == ["authorization_code", "refresh_token", "refresh_token"]
    assert results_in(model.requests[-1]) == ["On page 41, for Bearer [hidden]"] * 2


@pytest.mark.slow
def test_a_token_is_renewed_before_it_is_sent_late(project, issuer, remote):
    issuer.lifetime = 1
    project.run("login")
    (old, *_), issuer.lifetime = issuer.access, 3600
    time.sleep(1)
    remote.authorizations.clear()
    project.run("lock")
    assert "refresh_token" in issuer.grants
    assert f"Bearer {old}" not in remote.authorizations


@pytest.mark.slow
def test_many_sessions_and_processes_spend_a_refresh_token_once(project, issuer, remote, serve):  # noqa: F811
    project.run("login")
    clients = [serve("notes") for _ in range(2)]
    for client in clients:
        client.greet()
        client.names()
    issuer.access.clear()
    issuer.renewal_seconds = 0.5
    for id in range(5):
        for client in clients:
            client.send(id=id, method="tools/call", params={"name": "find_notes", "arguments": {"query": str(id)}})
    project.servers(**{f"notes{n}": {"url": f"{remote.url}/mcp"} for n in range(4)})
    (project.root / "scenarios/rye.yaml").unlink()
    project.run("lock")
    assert all("page 41" in str(client.receive()) for client in clients for _ in range(5))
    assert issuer.grants == ["authorization_code", "refresh_token"]


@pytest.mark.slow
@pytest.mark.parametrize(("path", "renews"), [("mcp", True), ("sse", True), ("mcp", False)])
def test_an_expired_sign_in_is_a_fault_that_a_login_mends(project, model, issuer, remote, browser, path, renews):
    use(project, f"{remote.url}/{path}")
    issuer.renews = renews
    project.run("login")
    script = model.script
    model.script = lambda body: issuer.revoke() or script(body)
    assert re.search("sign-in has expired.*Run `scorecard login notes`", outcome(project, exit=3))
    locked = project.run("lock", exit=3)
    assert "Run `scorecard login notes`" in locked.stderr
    assert len(browser.opened) == 1, "only `login` turns to the user"
    assert not leaked(issuer, locked.output, project.files())

    model.script = script
    project.run("login")
    assert outcome(project) == 1


@pytest.mark.slow
def test_an_outage_of_the_issuer_does_not_call_for_a_login(project, issuer, remote):
    project.run("login")
    issuer.access.clear()
    issuer.outage = True
    said = project.run("lock", exit=3).stderr
    assert "cannot be renewed just now: the token request failed with HTTP 503" in said
    assert "scorecard login" not in said


@pytest.mark.slow
@each_transport
def test_serve_names_the_remedy_and_takes_up_a_new_sign_in(project, issuer, remote, serve, path):  # noqa: F811
    lookup = {"find_notes": {"arguments": {"query": {"enum": {"tool": "erase_notes", "pick": ".+"}}}}}
    use(project, f"{remote.url}/{path}", {"overrides": {"notes": lookup}})
    client = serve("notes")
    assert "Run `scorecard login notes`" in client.greet()["error"]["message"]
    project.run("login")
    remote.repeats = {"isError": True}
    client.greet()
    assert client.names() == ["find_notes", "erase_notes"]
    remote.repeats = None
    issuer.revoke()
    assert "Run `scorecard login notes`" in str(client.call("erase_notes"))
    project.run("login")
    assert "page 41" in str(client.call("erase_notes"))
    log = client.leave()
    assert "Bearer [hidden]" in log
    assert not leaked(issuer, log)


@pytest.mark.slow
def test_a_client_that_runs_the_printed_config_finds_the_sign_in(project, remote, tmp_path):
    project.run("login")
    remote.answers = [text_result("Found.", structuredContent={"page": 41})]
    assert run_as_a_client(entry_of(project), tmp_path, tool="find_notes", HOME=str(tmp_path))[0] == {"page": 41}


@pytest.mark.slow
def test_sessions_on_http_share_the_sign_in_and_no_token_crosses(project, issuer, remote, listening, http, monkeypatch):  # noqa: F811
    monkeypatch.setenv("OURS", "the-clients-token")
    served, ours = listening("--token-env", "OURS"), {"Authorization": "Bearer the-clients-token"}

    def answer(session):
        return str(list(events(session.post(id=1, method="tools/call", params={"name": "find_notes"}))))

    assert "Run `scorecard login notes`" in Session(http, served.url, **ours).greeting["error"]["message"]
    project.run("login")
    sessions = [Session(http, served.url, **ours) for _ in range(2)]
    issuer.access.clear()
    answers = list(map(answer, sessions))
    assert ["page 41" in text for text in answers] == [True, True]
    assert (len(set(remote.calls)), issuer.grants) == (2, ["authorization_code", "refresh_token"])
    issuer.revoke()
    assert "Run `scorecard login notes`" in (refusal := answer(sessions[0]))
    assert ours["Authorization"] not in remote.authorizations
    assert not leaked(issuer, answers, refusal, served.stop(), project.files())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"error": "access_denied", "error_description": "No\n::error::"}, "access was refused (No ::error::)"),
        ({"state": "wrong"}, "no answer to this sign-in came back within 1 s"),
        ({"iss": "https://other.example"}, "iss is not"),
    ],
    ids=["refusal", "state", "issuer"],
)
def test_a_refused_or_foreign_answer_gets_no_token_and_loses_none(project, issuer, remote, browser, answer, cause):
    project.run("login")
    issuer.answer = answer
    assert cause in project.run("login", "--timeout", 1 if "state" in answer else 60, exit=1).stderr
    assert issuer.grants == ["authorization_code"]
    project.run("lock")
    assert browser.pages[-1].status_code == (404 if "state" in answer else 200)


@pytest.mark.slow
def test_without_a_browser_the_printed_address_will_do(project, remote):
    process = project.start("login", "--no-browser")
    address = next(line.strip() for line in process.stdout if "/authorize?" in line)
    httpx.get(address, follow_redirects=True, trust_env=False)
    assert "Signed in" in process.stdout.read()
    assert process.wait(60) == 0


@pytest.mark.slow
def test_a_token_goes_only_to_the_url_that_it_was_issued_for(project, issuer, remote):
    project.run("login")
    with Protected(issuer) as other:
        remote.moved_to = f"{other.url}/mcp"
        project.run("lock", exit=3)
        remote.moved_to = None
        remote.authorizations.clear()
        for url in (f"{other.url}/mcp", f"{remote.url}/other"):
            use(project, url)
            assert "needs a token" in project.run("lock", exit=3).stderr

        other.claims = f"{remote.url}/mcp"
        use(project, f"{other.url}/mcp")
        said = project.run("login", exit=1).stderr
        assert "is for a different resource" in said
        assert "ServerSettings" not in said
        assert "needs a token" in project.run("lock", exit=3).stderr
        assert {*other.authorizations, *remote.authorizations} == {None}


@pytest.mark.slow
def test_a_missing_scope_names_the_login_that_gets_it(project, remote):
    project.run("login")
    remote.scope_of_calls = "search"
    remedy = re.search("`scorecard (.*)`", outcome(project, exit=3))[1]
    assert remedy == "login notes --scope read,search"
    project.run(*shlex.split(remedy))
    assert outcome(project) == 1


@pytest.mark.slow
def test_an_app_of_ones_own_is_remembered_for_renewals(project, issuer, remote, monkeypatch):
    issuer.registers, issuer.clients = False, {"mine": "app-secret"}
    port = re.search(r"127.0.0.1:(\d+)/\w+/callback and add `--port \1 ", project.run("login", exit=1).stderr)[1]
    assert "Check --client-id" in project.run("login", "--client-id", "mine", exit=1).stderr
    monkeypatch.setenv("APP", "app-secret")
    said = project.run("login", "--port", port, "--client-id", "mine", "--client-secret-env", "APP").output
    assert f"127.0.0.1%3A{port}" in said
    monkeypatch.delenv("APP")
    issuer.access.clear()
    project.run("lock")
    assert issuer.grants[-1] == "refresh_token"


@pytest.mark.slow
def test_a_login_can_come_before_the_project(project, remote):
    (project.root / "scorecard.yaml").unlink()
    (project.root / "scenarios/rye.yaml").unlink()
    assert "Run `scorecard login URL`" in project.run("init", f"{remote.url}/mcp", exit=2).stderr
    project.run("login", f"{remote.url}/mcp")
    assert "2 tools" in project.run("init", f"{remote.url}/mcp").stdout


@pytest.mark.slow
def test_a_token_in_the_headers_wins_if_it_is_set(project, remote, monkeypatch):
    use(project, f"{remote.url}/mcp", headers={"authorization": "Bearer ${NOTES_TOKEN:-}"})
    project.run("login")
    monkeypatch.setenv("NOTES_TOKEN", "from-the-settings")
    assert "Renew the token in its 'headers'" in project.run("lock", exit=3).stderr
    assert remote.authorizations[-1] == "Bearer from-the-settings"
    assert "win over a sign-in" in project.run("login", exit=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("damaged", [False, True])
def test_a_logout_leaves_nothing(project, issuer, remote, state, damaged):
    project.run("login")
    if damaged:
        next(state.glob("scorecard/logins/*/*")).write_text("Not a database. " * 20)
        assert "Run `scorecard login notes --logout`" in project.run("lock", exit=3).stderr
    assert ("did not revoke" if damaged else "revoked and deleted") in project.run("login", "--logout").stdout
    assert bool(issuer.refresh) == damaged
    assert not list(state.glob("scorecard/logins/*"))
    assert "No sign-in" in project.run("login", "--logout").stdout


@pytest.mark.slow
def test_a_needless_login_changes_nothing(project):
    with Remote() as server:
        use(project, f"{server.url}/mcp")
        assert "did not ask for authorization" in project.run("login", exit=1).stderr
        project.run("lock")
        assert "No sign-in" in project.run("login", "--logout").stdout


def test_in_ci_nothing_waits_for_a_person(project, remote, browser, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "needs a person" in project.run("login", exit=2).stderr
    assert not remote.authorizations + browser.opened


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["note"], "Did you mean 'notes'?"),
        (["local"], "'local' has no 'url'"),
        (["ftp://127.0.0.1/mcp"], "not a web address"),
        (["--client-secret-env", "APP"], "Add --client-id"),
        (["--client-id", "mine", "--client-secret-env", "no such"], "names no variable"),
    ],
    ids=str,
)
def test_bad_input_says_what_to_do(project, remote, arguments, message):
    project.servers(notes={"url": f"{remote.url}/mcp"}, local={"command": "python"})
    assert message in project.run("login", *arguments, exit=2).stderr
