"""Maximum one-to-one matching. Taking the first fit would reject some valid sets of calls."""

from collections.abc import Callable


def pair(left: int, right: int, fits: Callable[[int, int], bool]) -> dict[int, int]:
    """As many pairs as can be made, from left index to right index."""
    options = [[j for j in range(right) if fits(i, j)] for i in range(left)]
    partner: dict[int, int] = {}
    owner: dict[int, int] = {}
    for start in range(left):
        # Search breadth-first for a free partner, moving earlier pairs along the way to it.
        reached_from: dict[int, int] = {}
        queue = [start]
        free = None
        while queue and free is None:
            i = queue.pop(0)
            for j in options[i]:
                if j not in reached_from:
                    reached_from[j] = i
                    if j not in owner:
                        free = j
                        break
                    queue.append(owner[j])
        while free is not None:
            i = owner[free] = reached_from[free]
            partner[i], free = free, partner.get(i)
    return partner
