import gc
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from more_itertools import map_reduce

from tests.projects import NOTES, NOTES_TASKS, WEATHER, WEATHER_TASKS, Folder, good_model
from tests.scripted import ScriptedModel

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Under nohup or in a background job these signals are ignored, and the processes that tests interrupt inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

# Many tests start Python, which takes several times as long if it has to compile every module again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# At its default threshold the garbage collector keeps walking the many objects that the imports have made.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Turns `slow_but_first` into `slow` markers, before `-m` reads them."""
    examples = [item for item in items if item.get_closest_marker("slow_but_first")]
    for _first, *others in map_reduce(examples, lambda item: item.function).values():
        for item in others:
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def quick_plumbing(tmp_path_factory):
    """Spares every test the wait for the disk and, unless tests may use the network, the loading of certificates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        if not any(name.startswith("SCORECARD_TEST_") for name in os.environ):
            patch.delenv("SSL_CERT_FILE", raising=False)
            patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("no-certificates")))
        yield


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path_factory):
    """No test may pick up the developer's endpoint, key or sign-ins, and `python` is the one that runs the tests."""
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "no-sign-ins"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def project(tmp_path, model):
    """A folder with one scripted model, `m`, and nothing else yet."""
    return Folder(tmp_path / "project", model)


@pytest.fixture
def two_servers(project, model):
    """The servers `weather` and `notes`, three tasks, and a model that passes them."""
    project.servers(weather=WEATHER, notes=NOTES)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    project.write("scenarios/notes/tasks.yaml", NOTES_TASKS)
    model.script = good_model
    return project
