"""Runs a stdio server and ends its whole process group when it, or the sweep, is gone.

Run as a script by the leader of a new session: guard.py PARENT_PID COMMAND [ARGUMENT ...].
A sweep that gets `kill -9` can clean up nothing, and not every server exits when its input closes.
"""

import os
import signal
import sys


def main(parent: int, command: list[str]) -> None:
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    # Only the server may hold the pipes, or neither it nor the sweep would notice when the other closes them.
    os.close(0)
    os.close(1)

    def end_if_done(*_: object) -> None:
        if os.getppid() != parent or os.waitpid(child, os.WNOHANG)[0]:
            os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The server gets the signal too, and its exit ends this process.
    signal.signal(signal.SIGCHLD, end_if_done)
    signal.signal(signal.SIGALRM, end_if_done)
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    while True:
        signal.pause()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
