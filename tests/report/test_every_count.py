"""Each count in the HTML report opens a list of that length, and equals the count in the Markdown reports."""

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from scorecard.report.agentic import render_agentic
from scorecard.report.html import render_html
from scorecard.report.matrix import render_scorecard
from scorecard.run.open_project import open_plan, open_tally
from tests.projects import NOTES, REPOSITORY, WEATHER, Folder
from tests.report.test_html import tables
from tests.scripted import ScriptedModel, call, calls, prompt_of, say, turns

OSLO = call("get_weather", city="Oslo")
# By the first word of a prompt: what the weak model does. The strong model has only the first of these habits.
HABITS = {
    "swap": lambda body: call("get_forecast", city="Oslo"),
    "unit": lambda body: call("get_weather", city="Oslo", unit="F"),
    "taken": lambda body: call("find_notes", query="Oslo") if len(body["tools"]) > len(WEATHER) else OSLO,
    "extra": lambda body: calls(("get_weather", {"city": "Oslo"}), ("get_forecast", {"city": "Oslo"})),
    "refuse": lambda body: say("I do not have access to the weather."),
    "flaky": lambda body: turns(OSLO, say("Sleet." if body["seed"] == 1 else "Sun."))(body),
}


def script(body):
    habit = prompt_of(body).split()[0]
    if habit == "swap" or (habit in HABITS and body["model"] == "weak"):
        return HABITS[habit](body)
    return turns(OSLO, say("Sleet."))(body)


LISTED_JOB = {"prompt": "fine too", "goal_keywords": "sleet", "mocks": {"get_weather": "sleet"}, "max_turns": 3}


def scripted_project(folder):
    with ScriptedModel() as model:
        project, model.script = Folder(folder, model), script
        project.models("weak", "strong", {"tag": "warm", "model": "weak", "params": {"temperature": 1}, "pass_k": {}})
        project.servers({"runs": 2}, weather=WEATHER, notes=NOTES)
        tasks = [
            {"prompt": f"{habit} {number}", "expect_tool": "get_weather", "expect_args": {"unit": "C"}}
            | {"category": habit, "tags": [f"t{number}"], "drafted_by": "m" if number else None}
            for habit, times in {"swap": 3, "unit": 2, "taken": 2, "extra": 1, "fine": 2}.items()
            for number in range(times)
        ]
        project.write("scenarios/weather/tasks.yaml", tasks)
        for name in ("refuse one", "refuse two", "flaky", "fine"):
            job = {"task": name, "server": "weather", "required_tools": "get_weather", "goal_keywords": "sleet"}
            project.write(f"scenarios/{name}.yaml", job | {"mocks": {"get_weather": "sleet"}})
        project.write("scenarios/weather/jobs.yaml", [LISTED_JOB])
        project.run("sweep")
        assert "it mends 2 results" in project.read("SCORECARD.md")
        project.write("scenarios/new.yaml", job | {"task": "new", "mocks": {"get_weather": "sleet"}})
    return folder


class Reports:
    """Both kinds of report as HTML, so that one reading serves for both."""

    def __init__(self, root):
        tally = open_tally(open_plan(root / "scorecard.yaml", print), print)
        markdown = "".join(render(tally.scorecard()) for render in (render_scorecard, render_agentic))
        self.markdown = MarkdownIt().enable("table").render(markdown)
        self.html = render_html(tally).decode().partition("<body>")[2]
        self.overview = self.html.partition("<article")[0]
        self.pages = dict(re.findall(r'<article class="page[^"]*" id="([^"]*)"(.*?)</article>', self.html, re.S))

    def length(self, anchor):
        return self.pages[anchor].count('<a class="task ')

    def cell(self, column, model):
        (page,) = (page for page in self.pages.values() if page.startswith(f' data-title="{column} · {model}"'))
        return page


def text(html):
    return " ".join(unescape(re.sub(r"</?(?:a|b|code|strong)\b[^>]*>", "", html)).replace("\u200b", "").split())


def words(html):
    return " ".join(re.sub(r"</?[a-z][^>]*>", " ", text(html)).split())


def found(pattern, html):
    """It fails where a pattern finds nothing, so that no comparison below is empty."""
    matches = re.findall(pattern, html, re.S)
    assert matches, pattern
    return matches


@pytest.fixture(scope="module", params=["scripted", "checked in"])
def reports(request, tmp_path_factory):
    return Reports(REPOSITORY if request.param == "checked in" else scripted_project(tmp_path_factory.mktemp("p")))


pytestmark = pytest.mark.slow


def test_every_count_opens_a_list_of_that_length(reports):
    counts = found(r'<a class="count[^"]*" href="#([^"]*)">(?:[^<]*×)?([\d,]+)(?: [a-z]+)?</a>', reports.html)
    assert len(counts) == reports.html.count('<a class="count') > 50
    assert [reports.length(anchor) for anchor, _ in counts] == [int(number.replace(",", "")) for _, number in counts]
    for anchor, number in found(r'class="pattern" href="#([^"]*)".*?That costs <a[^>]*>(\d+)', reports.overview):
        assert reports.length(anchor) == int(number)
    for anchor, number in found(r'<a class="shown" href="#([^"]*)">(\d+)', reports.html):
        assert reports.pages[anchor].count('class="card padded tool"') == int(number)


def test_every_link_has_its_page_and_no_count_lacks_its_link(reports):
    ids = re.findall(r' id="([^"]*)"', reports.html)
    assert len(ids) == len(set(ids))
    assert set(found(r'href="#([^"]*)"', reports.html)) <= set(ids)

    cells = [page for anchor, page in reports.pages.items() if anchor.startswith("cell-")]
    # These say how large the project is, or what a rate was taken over, and stand for no set of results.
    sizes = r'<header>.*?</header>|<figure.*?</figure>|<table class="rates history">.*?</table>'
    rest = re.sub(rf'{sizes}|<a class="(?:count|task).*?</a>', "", "".join([reports.overview, *cells]), flags=re.S)
    assert re.findall(r'×\d+|\b[1-9]\d* (?:task|job|result)s?\b|<td class="(?:hit|miss)">\d', rest) == []


def test_findings_and_totals_have_the_words_and_numbers_of_the_markdown(reports):
    overview = words(reports.overview)
    findings = found(r"<li>\s*(<strong>[^\n]*That costs.*?)</ul>", reports.markdown)
    assert [finding for finding in map(words, findings) if finding not in overview] == []
    for model, total in found(r"<li><strong>([^<]*)</strong>: (\d+ of \d+ jobs done[^<]*)</li>", reports.markdown):
        assert f"{model} {total} Rates" in overview
    facts = found(r"<li>((?:Goal reached|Recovery|Injection|Median per job)[^<]*)</li>", reports.markdown)
    assert [fact for fact in map(words, facts) if fact not in overview] == []


def test_the_failures_by_tool_equal_the_markdown(reports):
    chips = {words(chip) for chip in found(r'<a class="count chip".*?</a>', reports.overview)}
    for tool, times, evidence in found(r"<li>\s*<code>(\w+)</code> \([^)]*\) ×(\d+)\.([^\n]*)", reports.markdown):
        assert f"{tool} ×{times}" in chips
        confused = words(evidence).partition("Confused with ")[2].partition(". ")[0]
        assert {f"{tool} → {other}" for other in re.findall(r"(?:\w+__)?(\w+ ×\d+)", confused)} <= chips


def test_each_cell_has_the_figures_of_the_markdown(reports):
    losses = {tuple(line[:3]): line for line in tables(reports.overview, "losses")[0]}
    details = reports.markdown.partition("<h2>Details</h2>")[2].partition("</details>")[0]
    for column, about in found(r"<h3>(.*?)</h3>(.*?)(?=<h3>|\Z)", details):
        for model, lines in found(r"<p><strong>(.*?)</strong>: (tools .*?)(?=<p><strong>|\Z)", about):
            page = reports.cell(column, model)
            tools, rate, bounds = re.match(r"tools (\d+%) \S+, arguments (\d+%) \((\S+)\)", lines).groups()
            assert f"{rate}right tools and arguments {tools}right tools {bounds}95% interval" in words(page)
            assert int(re.search(r"(\d+) tasks", about)[1]) == page.count('<a class="task ')
            groups = {f"{line[0].rpartition(' ×')[0]} {line[2]}" for table in tables(page, "rates") for line in table}
            for listed in re.findall(r"<li>By (?:category|cohort): (.*?)</li>", lines):
                assert set(words(listed).split(", ")) <= groups
            for server, takers in re.findall(r"<li>([^<]*): \d+% here[^<]*went to (.*?)</li>", lines):
                shown = losses[server, column, model][-1]
                assert words(takers).startswith(shown) and shown


def test_the_tables_of_skills_and_of_repeated_runs_equal_the_markdown(reports):
    def lines_of(html):
        return {words(line) for line in re.findall(r"<tr>.*?</tr>", html, re.S)}

    shared = found(r"<h2>(?:Skill triggers|Repeated runs)</h2>.*?</table>", reports.markdown)
    assert lines_of("".join(shared)) <= lines_of(reports.overview)
