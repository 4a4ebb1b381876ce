"""Installed outside the checkout, it sweeps a project in another folder."""

import json
import os
import subprocess
import zipfile

import pytest

from tests.projects import REPOSITORY

pytestmark = pytest.mark.skipif(
    not os.environ.get("SCORECARD_TEST_INSTALL"), reason="set SCORECARD_TEST_INSTALL=1 to let uv fetch packages"
)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_sweeps(two_servers, tmp_path, source):
    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--wheel", "--out-dir", tmp_path, REPOSITORY], check=True)
        [requirement] = tmp_path.glob("*.whl")
        assert not [
            name for name in zipfile.ZipFile(requirement).namelist() if name.startswith(("mcp_server", "tests"))
        ]
    subprocess.run(["uv", "venv", tmp_path / "env"], check=True)
    subprocess.run(["uv", "pip", "install", "--python", tmp_path / "env", requirement], check=True)

    for command in (["sweep"], ["report", "--html", "report.html", "--json"]):
        done = subprocess.run([tmp_path / "env/bin/scorecard", *command], cwd=two_servers.root, capture_output=True)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["cells"]["m::all"]["args_rate"] == 1
