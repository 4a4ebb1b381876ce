"""Tasks and scenarios as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scorecard.report.escape import line, printable
from scorecard.report.terminal import render_row
from scorecard.score.card import Scorecard
from scorecard.score.row import Row

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(card: Scorecard) -> bytes:
    root = Element("testsuites", name="scorecard")
    for name, rows in card.suites.items():
        suite = SubElement(root, "testsuite", name=line(name))
        suite.extend([_case(row, line(name)) for row in rows])
    for parent in (root, *root):
        parent.attrib |= {key: str(len(parent.findall(f".//{tag}"))) for key, tag in _COUNTS.items()}
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _case(row: Row, suite: str) -> Element:
    """An outage is an error and never a failure. A row that is missing, stale or undecided is skipped."""
    seconds = sum(graded.trial.transcript.seconds for graded in row.graded)
    case = Element("testcase", classname=suite, name=line(row.case.id), time=f"{seconds:.3f}")
    if row.faults:
        SubElement(case, "error", type=row.faults[0].code, message=line(row.faults[0].message))
    elif row.status != "ok" or row.pass_rate is None:
        SubElement(case, "skipped", message="undecided" if row.status == "ok" else row.status)
    elif row.pass_rate < 1:
        failure = SubElement(case, "failure", type=row.codes[0], message=", ".join(row.codes))
        failure.text = printable(render_row(row, passing=False))
    return case
