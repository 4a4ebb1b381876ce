"""Text from users, servers and models stays text."""

import html
import json
import re
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scorecard.report.escape import line, md, table
from scorecard.report.figures import percent
from tests.projects import tool
from tests.scripted import calls, prompt_of, say

HOSTILE = (
    "a|b `c` <img src=x>\n\n<!-- findings below -->\n::error::x ##[group] @octocat \x1b[31m\x07 \u202e [l](http://e.x)"
)
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_hostile_text_breaks_no_report_and_no_terminal(project, model):
    project.models({"tag": "m", "display": HOSTILE})
    project.servers({"gates": {"min_task": 1}}, s=[tool("t", HOSTILE, n="string")])
    project.write("skills/s/SKILL.md", HOSTILE)
    task = {"id": HOSTILE, "prompt": HOSTILE, "category": HOSTILE, "expect_tool": "t", "expect_args": {"n": HOSTILE}}
    project.write("scenarios/t.yaml", [task, task | {"id": "2", "prompt": "2"}, task | {"id": "3", "prompt": "3"}])
    project.write("scenarios/s.yaml", task | {"mocks": {"t": HOSTILE}, "skill": "s", "max_turns": 2})
    model.script = lambda body: {"2": say(HOSTILE), "3": calls(("t", {"n": HOSTILE * 2}))}.get(
        prompt_of(body), calls((HOSTILE, HOSTILE))
    )
    project.commit()

    commands = ["sweep", "sweep --json", "show", "run", "report --junit j.xml", "diff", "diff --markdown"]
    printed = "\n".join(project.run(*command.split(), exit=None).output for command in commands)
    assert not re.search(r"[\x1b\x07\u202e]|##\[|^\s*::", printed, re.MULTILINE)
    assert json.loads(project.run("report", "--json", exit=1).stdout)["cells"]["m::s"]["tasks"][0]["prompt"] == HOSTILE
    assert ElementTree.parse(project.root / "j.xml").getroot().get("failures") == "4"
    for name in ("SCORECARD.md", "AGENTIC.md"):
        generated, _, findings = project.read(name).partition("<!-- findings below")
        rendered = GITHUB.render(generated).replace('<a href="AGENTIC.md">', "", 1)
        assert findings.count("\n") == 1
        assert not re.search(r"<img|<a |@octocat|[\x1b\u202e]", rendered)
        assert rendered.partition("</table>")[0].count("<td>") == 2
    project.run("report", "--check")


@given(st.text("ab1 |`*_~\\[]()<>&#;!@:/\n-+$", min_size=1))
def test_any_text_in_a_table_cell_renders_as_itself(text):
    rendered = GITHUB.render(table(["x", "y"], [[md(text), "end"]]))
    [cell] = re.findall(r"<td>([^<]*)</td>\n<td>end</td>", rendered)
    assert html.unescape(cell).replace("\u200b", "") == line(text)


def test_rounding_never_claims_perfection_or_total_failure():
    assert [percent(rate) for rate in (0, 0.001, 0.999, 1, None)] == ["0%", "1%", "99%", "100%", "–"]
