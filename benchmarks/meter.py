"""Runs a command with its output on stderr, then prints its CPU seconds, its seconds and its peak megabytes.

A child's peak memory starts at its parent's, so the parent has to be this small.
"""

import os
import sys
import time

started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak / 1e6)
sys.exit(os.waitstatus_to_exitcode(status))
