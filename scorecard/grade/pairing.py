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
        queue, free = [start], None
        for i in queue:  # It grows as the search goes on.
            new = [j for j in options[i] if j not in reached_from]
            reached_from |= dict.fromkeys(new, i)
            if (free := next((j for j in new if j not in owner), None)) is not None:
                break
            queue += (owner[j] for j in new)
        while free is not None:
            i = owner[free] = reached_from[free]
            partner[i], free = free, partner.get(i)
    return partner
