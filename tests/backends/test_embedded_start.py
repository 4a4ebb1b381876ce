"""The embedded engine's start, with a stand-in for its native library."""

import pytest

# Stands for numpy on Windows, whose import blocks while another thread reads standard input.
BLOCKS_BESIDE_A_THREAD = """
import threading
if threading.active_count() > 1:
    raise ImportError("this import would block for ever")
def __getattr__(name):
    raise RuntimeError("the library was imported in good time")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "timeout", "said"),
    [
        (BLOCKS_BESIDE_A_THREAD, 300, "in good time"),
        ("import time; time.sleep(20)", 0.5, "did not start within 0.5 s"),
    ],
    ids=["imports first", "times out"],
)
def test_the_engine_never_hangs_while_it_starts(two_servers, monkeypatch, library, timeout, said):
    monkeypatch.setenv("PYTHONPATH", str(two_servers.write("library/xllamacpp.py", library).parent))
    two_servers.write("m.gguf", b"GGUF")
    two_servers.write("models.yaml", [{"tag": "m", "local": {"path": "m.gguf"}, "timeout": timeout}])
    assert said in two_servers.run("sweep", exit=3).stderr
