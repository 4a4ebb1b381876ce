"""Each folder under commands/ is a feature that the rest of the program does not need."""

import shutil
import subprocess
import sys

import pytest

from scorecard.cli import COMMANDS
from tests.projects import REPOSITORY

FEATURES = sorted(path.parent.name for path in REPOSITORY.glob("scorecard/commands/*/__init__.py"))


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES)
def test_a_sweep_runs_without_a_feature(two_servers, tmp_path, monkeypatch, feature):
    shutil.copytree(REPOSITORY / "scorecard", tmp_path / "copy/scorecard")
    shutil.rmtree(tmp_path / "copy/scorecard/commands" / feature)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))

    swept, _ = two_servers.start("sweep").communicate()
    helped, _ = two_servers.start("--help").communicate()
    assert swept.count("100% / 100%") == 3
    kept = [name for name, (module, _) in COMMANDS.items() if module != feature]
    assert [line.split()[0] for line in helped.partition("Commands:\n")[2].splitlines() if line[2] != " "] == kept


def test_help_imports_no_command_and_no_heavy_library():
    code = "import sys; from scorecard.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "scorecard.cli" in loaded
    assert not {"scorecard.commands.sweep", "pydantic", "httpx", "mcp"} & set(loaded)
