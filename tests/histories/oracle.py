"""The three properties, decided from the model's true behaviour and from what the team did."""

import re

FALL = "a fall never exits 0"
SAME = "no change never exits 1"
FIGURE = "a figure is one held version's"
FEWEST_FALLS = 10


def property_of(base, head):
    """The property, if any, that fixes the exit code of a comparison."""
    if len(falls(base, head)) >= FEWEST_FALLS:
        return FALL
    return SAME if is_unchanged(base, head) else None


def falls(base, head):
    """The requests that fell, as measured, among the tools for which none was mended. A base's family counts once."""
    now = {case.request: case for case in head.version.cases}
    fallen, mended = [], set()
    for case, task in base.version.cases.items():
        if (after := now.get(case.request)) is None:
            continue
        stand_ins = base.stand_ins(case)
        passed = all(one.sent.passes for one in (case, *stand_ins))
        if after.sent.passes and not passed:
            mended.add(task.tool)
        # A request that the base never measured cannot be known to fall.
        elif passed and stand_ins and after in head.stored and not after.sent.passes:
            fallen.append(task)
    return {task.family or task.prompt for task in fallen if task.tool not in mended}


def is_unchanged(base, head):
    """Each model of the head sees what it saw in the base, and what stands in for a stale base had the same results."""
    cases = {case for case in base.version.cases if case.row in head.version.rows}
    if cases != head.version.cases.keys():
        return False
    last_swept = base.swept.cases if base.swept else {}
    return all(
        all(one.sent.passes == case.sent.passes for one in stand_ins)
        if (stand_ins := base.stand_ins(case))
        else case in last_swept
        for case in cases
    )


def false_figures(past, summary):
    """What is wrong in the output of `report --json`."""
    cells = past.version.cells
    for key, scenario in summary["scenarios"].items():
        yield from _false_task(past, key, cells[key][0], scenario["status"], scenario["goal_rate"])
    for key, cell in summary["cells"].items():
        cases = {case.sent.prompt: case for case in cells[key]}
        rates = {cases[task["prompt"]]: task["args_rate"] for task in cell["tasks"]}
        for task in cell["tasks"]:
            name = f"{task['id']} in {key}"
            yield from _false_task(past, name, cases[task["prompt"]], task["status"], task["args_rate"])
        if cell["args_rate"] is not None and not _is_of_one_version(past, rates, cell["args_rate"], cell["scored"]):
            yield f"{key} is {cell['status']} at {cell['args_rate']:.0%} of {cell['scored']}, as in no one version"


def false_markdown(text, summary):
    """The figures of SCORECARD.md that differ from those of the summary."""
    header, _, *rows = [line.strip("| ").split(" | ") for line in re.search(r"(^\|.*\n)+", text, re.M)[0].splitlines()]
    for tag, *figures in rows:
        for column, figure in zip(header[1:], figures, strict=True):
            if shown := re.search(r"/ (\d+)%", figure):
                rate = summary["cells"][f"{tag}::{column}"]["args_rate"]
                if rate is None or abs(int(shown[1]) - 100 * rate) > 1:
                    yield f"SCORECARD.md has {figure} for {tag}::{column}, whose rate is {rate}"


def false_comparison(base, head, comparison):
    """What is wrong in the `before` and `after` of `diff --json`, which does not say how many tasks they cover."""
    for key, cell in comparison["cells"].items():
        if key not in head.version.cells:
            continue  # It stands for all of a model's scenarios.
        cases = head.version.cells[key]
        former = base.version.cells.get(comparison["renamed_cells"].get(key, key), [])
        requests = {case.request for case in cases}
        # Where tasks have moved, `before` may be that of the former cell, or that of the tasks' earlier selves, with or
        # without those of the former cell that have since been removed or reworded.
        earlier = [case for case in base.version.cases if case.request in requests]
        gone = [case for case in former if all(case.request != other.request for other in head.version.cases)]
        for side, past, choices in (("before", base, (former, earlier, earlier + gone)), ("after", head, (cases,))):
            if cell[side] is not None and not any(_could_be(past, choice, cell[side]) for choice in choices):
                yield f"diff has {key} at {cell[side]:.0%} {side}, as in no one version"


def _truth(past, version, case):
    return version.sent(case.sent.model, past.version.cases[case], case.in_all).passes


def _false_task(past, name, case, status, rate):
    versions = past.held if status == "stale" else [past.version]
    if rate is not None and all(_truth(past, version, case) != rate for version in reversed(versions)):
        yield f"{name} is {status} at {rate:.0%}, which it never was"


def _is_of_one_version(past, rates, figure, count):
    """Whether `count` of these tasks have their true rates in one version, and this figure as their mean."""
    passes = figure * count
    if abs(passes - round(passes)) > 1e-6:
        return False
    for version in reversed(past.held):
        true = [truth for case, rate in rates.items() if (truth := _truth(past, version, case)) == rate or rate is ...]
        if round(passes) <= true.count(True) and count - round(passes) <= true.count(False):
            return True
    return False


def _could_be(past, cases, figure):
    if cases and past.stored.issuperset(cases):
        return abs(figure - sum(case.sent.passes for case in cases) / len(cases)) < 1e-6
    any_rate = dict.fromkeys(cases, ...)
    return any(_is_of_one_version(past, any_rate, figure, count) for count in range(len(cases), 0, -1))
