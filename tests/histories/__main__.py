"""`python -m tests.histories FIRST LAST` plays those seeds. With one seed, it prints that history's steps."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.histories.steps import History
from tests.histories.versions import Model


def main(first, last=None):
    applied, broken = Counter(), []
    seeds = range(first, (first if last is None else last) + 1)
    with Model() as model:
        for seed in seeds:
            with TemporaryDirectory() as folder:
                history = History(seed, Path(folder), model).play()
            applied += history.applied
            if history.broken or last is None:
                print(history, end="\n\n", flush=True)
            if history.broken:
                broken.append(history)
    print(f"{len(broken)} of {len(seeds)} histories broke a property.")
    for rule, command in sorted({kind for history in broken for kind in history.broken}):
        print(f"  {rule} ({command}): seeds", *(one.seed for one in broken if (rule, command) in one.broken))
    print("How often each property applied:")
    for (rule, command), count in sorted(applied.items()):
        print(f"  {rule} ({command}): {count}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
