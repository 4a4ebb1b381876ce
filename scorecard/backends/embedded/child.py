"""The engine's process: finds the weights, then serves them until its standard input closes.

Its order arrives as one line of JSON, and it answers in lines of JSON: any number of `say` and `fetching`, then
either `failure` or `address` with `engine` and `build`.
"""

import ctypes
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from scorecard.backends.embedded.template import prepare_template
from scorecard.backends.embedded.weights import hash_weights, parts
from scorecard.errors import FaultError

PR_SET_PDEATHSIG = 1


def main() -> None:
    # Native code prints to standard output too, so the answers get a separate descriptor.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def tell(**answer: Any) -> None:
        print(json.dumps(answer), file=answers, flush=True)

    try:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        order = json.loads(sys.stdin.readline())
        # On Windows, loading numpy's libraries blocks for as long as another thread reads standard input.
        for module in ("llama", "hub") if order["hub"] else ("llama",):
            import_module(f"{__package__}.{module}")
        threading.Thread(target=_follow_parent, daemon=True).start()
        _serve(order, tell)
    except FaultError as failure:
        tell(failure=str(failure))
    except OSError as error:
        tell(failure=f"The model's files cannot be read or written: {error}. Check the path and the disk.")
    except Exception as error:
        time.sleep(0.2)  # llama.cpp writes its log, which holds the cause, from another thread.
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
    finally:
        os._exit(1)  # An orderly exit would wait for the server's threads.


def _follow_parent() -> None:
    """Once the parent has gone, unwind the main thread, so that it removes any half-written file."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(2)
    os._exit(1)


def _serve(order: dict[str, Any], tell: Callable[..., None]) -> None:
    def say(text: str) -> None:
        tell(say=text)

    tell(fetching=True)
    gguf = _find_weights(order, say)
    digest = hash_weights(gguf)
    tell(fetching=False)

    # From here on a signal kills at once: nothing is left to tidy, and a long load keeps Python's handlers waiting.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    from scorecard.backends.embedded.llama import Setup, start

    say(f"Loading {gguf.name}")
    setup = Setup(gguf, digest, prepare_template(order["template"], gguf, digest), order["context"])
    _server, facts = start(setup, order["slots"], order["wanted"])
    tell(**facts)
    threading.Event().wait()


def _find_weights(order: dict[str, Any], say: Callable[[str], None]) -> Path:
    if order["hub"]:
        from scorecard.backends.embedded.hub import fetch

        return fetch(order["hub"], order["file"], say, order["quantization"])
    files = [Path(part) for part in parts(order["path"])]
    for file in files:
        if not file.is_file():
            raise FaultError(f"There is no file '{file.name}' at the model's 'path'. Point it at a GGUF file.")
        with file.open("rb") as stream:
            if stream.read(4) != b"GGUF":
                raise FaultError(f"'{file.name}' is not a GGUF file. Download it again, or use 'hub'.")
    return files[0]


if __name__ == "__main__":
    main()
