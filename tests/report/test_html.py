"""`report --html` is one inert file that a browser can walk by keyboard, from the matrix to a transcript."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
from html import unescape

import pytest

from tests.projects import WEATHER, WEATHER_TASKS, good_model, tool, wait_until
from tests.scripted import call, calls, error, prompt_of, say, turns

HOSTILE = '</dd></style><script>document.title="x"</script><img src=x onerror=alert(1)>"\'><b id=planted>{{7*7}}'


def page(project):
    project.run("report", "--html", "report.html")
    return project.read("report.html")


def words(html):
    unlinked = re.sub(r'<a class="count"[^>]*>([^<]*)</a>', r"\1", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", unlinked)).split())


def squares(html):
    """The class and the text of each square of the heat maps."""
    return [
        (kind, words(inner)) for kind, inner in re.findall(r'<a id="to-[^"]*" class="([^"]*)".*?>(.*?)</a>', html, re.S)
    ]


def tables(html, kind):
    found = re.findall(rf'<table class="[^"]*{kind}">(.*?)</table>', html, re.S)
    cells = r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>"
    return [[[words(c) for c in re.findall(cells, row, re.S)] for row in table.split("</tr>")[:-1]] for table in found]


@pytest.fixture
def weather(project, model):
    """One server, and a model that takes the forecast for the weather."""
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    model.script = lambda body: call("get_forecast", city="Oslo") if "Oslo" in prompt_of(body) else say("Welcome.")
    return project


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_process_and_nothing_is_fetched(weather, model):
    weather.run("sweep")
    model.take()
    first = page(weather)

    weather.start("report", "--html", "again.html", env=os.environ | {"PYTHONHASHSEED": "7"}).communicate()

    assert weather.read("again.html") == first
    assert "default-src 'none'" in first
    assert not re.search(r'<link|<img|src=|url\(|href="[^#]|127\.0\.0\.1', first)
    assert str(weather.root) not in first
    assert model.take() == []


def test_only_a_current_complete_cell_looks_like_a_score(weather, model):
    faults = {"down": error(500, "no memory"), "small": error(400, "context length exceeded")}
    model.script = lambda body: faults.get(body["model"]) or good_model(body)
    weather.models("m", "old", "down", "small")
    weather.run("sweep", exit=3)
    weather.models("m", {"tag": "old", "revision": "2"}, "down", "small", {"tag": "new"})

    html = page(weather)

    assert squares(html) == [
        ("heat h10", "100% 34–100% tools 100%"),
        ("void stale", "Stale was 100%"),
        ("void error", "Outage"),
        ("void unusable", "Window too small"),
        ("void missing", "Not measured"),
    ]
    assert "no memory" in html
    assert html.count("right tools and arguments</p>") == 1


def test_a_project_that_was_never_swept_has_a_page(weather):
    assert squares(page(weather)) == [("void missing", "Not measured")]


def test_the_confusion_matrix_counts_expected_against_called(weather):
    weather.run("sweep")

    assert tables(page(weather), "confusion") == [
        [
            ["expected ↓ called →", "right", "get_forecast"],
            ["get_weather", "", "1"],
            ["no call", "1", ""],
        ]
    ]


@pytest.mark.slow
def test_a_large_confusion_matrix_has_its_worst_row_first_and_extra_calls_apart(project, model):
    project.servers(many=[tool(f"t{n}") for n in range(30)])
    project.write("scenarios/many/tasks.yaml", [{"prompt": f"t{n}", "expect_tool": f"t{n}"} for n in range(30)])
    invented = calls(*((f"x{n}", {}) for n in range(20)))
    model.script = lambda body: invented if prompt_of(body) == "t29" else call(prompt_of(body))
    project.run("sweep")

    html = page(project)

    ((head, *body),) = tables(html, "confusion")
    assert (len(body), head[1:], body[0]) == (16, ["right", "x0"], ["t29", "", "1"])
    assert words(re.search(r'<p class="chips extras">.*?</p>', html)[0]).count("×1") == 19
    assert "Left out: 14 tools" in html


@pytest.mark.slow
def test_history_grades_each_date_against_the_tools_that_it_saw(weather, model):
    weather.run("sweep", "--date", "2026-01-01")
    weather.edit("weather.json", "The weather now.", "Rain or shine, right now.")
    model.script = good_model
    weather.run("sweep", "--date", "2026-01-02")
    weather.edit("weather.json", '["city"]', '["city", "unit"]')  # the call of the day before would now be invalid
    weather.run("sweep", "--date", "2026-01-03")

    assert tables(page(weather), "history") == [
        [
            ["2026-01-03", "", "50% (9–91%)"],
            ["Changed: schema of get_weather, schema of get_forecast"],
            ["2026-01-02", "", "100% (34–100%)"],
            ["Changed: description of get_weather"],
            ["2026-01-01", "", "50% (9–91%)"],
        ]
    ]


def test_history_leaves_out_trials_of_another_prompt(weather):
    weather.run("sweep", "--date", "2026-01-01")
    weather.edit("scenarios/weather/tasks.yaml", "raining", "snowing")
    weather.run("sweep", "--date", "2026-01-02")

    assert tables(page(weather), "history")[0][-1] == ["2026-01-01", "100% of the 1 task measured by then, out of 2"]


def test_a_scenario_shows_its_results_and_its_run_without_the_skill(project, model):
    project.servers(weather=WEATHER)
    project.write("skills/sky/SKILL.md", "---\nname: sky\ndescription: Sky.\n---\nLook up.\n")
    scenario = {"task": "Coat?", "skill": "sky", "goal_keywords": ["sleet"], "mocks": {"get_weather": "sleet " * 1000}}
    project.write("scenarios/coat.yaml", scenario)
    skilled = turns(call("get_weather", city="Oslo"), say("Yes: sleet."))
    model.script = lambda body: skilled(body) if body["messages"][0]["role"] == "system" else say("No idea.")
    project.run("sweep")

    html = page(project)

    assert squares(html) == [("heat h10", "100% tools 100%")]
    with_skill, without = words(html).split("Without its skill")
    assert "… and 2,000 more characters in the journal Turn 2 Says Yes: sleet." in with_skill
    assert "Says No idea. Miss goal_missed" in without


def findings(html):
    """The address of each finding, by its words."""
    return {words(said): anchor for anchor, said in re.findall(r'class="pattern" href="#([^"]*)">(.*?)</a>', html)}


def article(html, anchor):
    return words(re.search(rf'<article [^>]*id="{anchor}".*?</article>', html, re.S)[0])


@pytest.mark.slow
def test_a_finding_keeps_its_address_when_its_rank_changes_and_its_list_has_the_advice(weather):
    weather.run("sweep")
    ((said, anchor),) = findings(page(weather)).items()
    weather.write("scenarios/weather/more.yaml", [{"prompt": text, "expect_tool": "get_weather"} for text in "AB"])
    weather.run("sweep")

    html = page(weather)

    assert list(findings(html).items())[1] == (said, anchor)
    assert 'It reads "The days ahead' in article(html, anchor)
    assert "Is it raining in Oslo? now" in article(html, anchor)


@pytest.mark.slow
def test_a_task_has_its_reference_and_the_tools_that_its_trial_saw(weather):
    reference = {"calls": [{"tool": "get_weather", "args": {"city": "Oslo"}}], "answer": "Sleet."}
    steps = {"then": {"prompt": "Thanks.", "expect_tool": None, "reference": {"answer": "Welcome."}}}
    job = {"task": "Coat?", "goal_keywords": "sleet", "mocks": {"get_weather": "sleet"}, "reference": reference}
    weather.write("scenarios/coat.yaml", job | steps)
    shown = {"name": "now", "description": "Rain or shine.", "arguments": {"unit": {"hide": True}}}
    weather.servers({"overrides": {"weather": {"get_weather": shown, "get_forecast": {"hide": True}}}}, weather=WEATHER)
    weather.run("sweep")
    weather.edit("scorecard.yaml", "Rain or shine.", "Not measured yet.")

    html = page(weather)

    assert 'Reference 1. get_weather({"city":"Oslo"}) Answer: Sleet. Step 2 Prompt Thanks. Expected no call' in words(
        html
    )
    (anchor,) = set(re.findall(r'href="#(tools-[^"]*)">1 tool, as the model saw', html))
    assert "now an override of get_weather Rain or shine. city required (string) Its schema" in article(html, anchor)
    assert not re.search("unit|get_forecast|Not measured yet", article(html, anchor))


class Browser:
    """Headless Chromium, driven over its DevTools pipe."""

    def __init__(self, profile):
        flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
        flags += " --disable-sync --disable-quic --remote-debugging-pipe" + " --no-sandbox" * (os.geteuid() == 0)
        # Chromium reads commands from descriptor 3 and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command = [*shell, "chromium", *flags.split(), f"--user-data-dir={profile}", "about:blank"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self._process = subprocess.Popen(command, start_new_session=True, **pipes)
        self._unread, self._sent, self._session = b"", 0, {}

    def __enter__(self):
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        return self

    def __exit__(self, *_):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def send(self, method, **params):
        self._sent += 1
        command = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._sent:
            pass
        assert "error" not in message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 120)[0], "Chromium does not answer"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has gone"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def value(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def open(self, path, width=1200, scheme="light", height=800):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.send("Page.navigate", url=path.as_uri())
        wait_until(lambda: self.value("document.readyState == 'complete' && location.href") == path.as_uri())

    def press(self, *keys):
        for key in keys:
            code, text = {"Tab": (9, ""), "Enter": (13, "\r"), " ": (32, " ")}[key]
            for kind in ("keyDown", "keyUp"):
                self.send("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, text=text)

    def follow(self, text, title):
        """Clicks the first visible link that holds a text, and waits for the page with that title."""
        links = "[...document.querySelectorAll('a')]"
        self.value(f"{links}.find(a => a.checkVisibility() && a.innerText.includes({json.dumps(text)})).click()")
        self.wait_for(title)

    def wait_for(self, title):
        wait_until(lambda: self.value("document.title") == title)

    def go(self, address, title):
        self.value(f"location.hash = {json.dumps(address)}")
        self.wait_for(title)

    def shows(self, text):
        return text in self.value("document.body.innerText")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with Browser(tmp_path_factory.mktemp("profile")) as started:
        yield started


def test_the_keyboard_leads_from_cell_to_task_to_transcript_and_back(weather, browser):
    weather.run("sweep")
    page(weather)
    browser.open(weather.root / "report.html")
    assert not browser.shows("Thanks!")

    browser.press("Tab", "Enter")
    browser.wait_for("weather · m · Scorecard")
    assert browser.shows("Thanks!")
    assert not browser.shows("last sweep")
    assert not browser.shows("a call to get_weather")

    browser.press(*["Tab"] * 3, " ", "Tab", "Enter")  # the way back, the tools, "Hide passing", and the first task
    browser.wait_for("now · weather · m · Scorecard")
    assert browser.shows('Expected\na call to get_weather in which city is "Oslo"')
    assert browser.shows('Turn 1\nCalls\nget_forecast({"city": "Oslo"})\nNot run')

    browser.press("Tab", "Enter")
    browser.wait_for("weather · m · Scorecard")
    assert not browser.shows("Thanks!")
    assert browser.value("document.activeElement.className") == "task fail"
    browser.follow("← Scorecard", "Scorecard")
    assert browser.value("document.activeElement.className") == "heat h5"


def test_hostile_text_stays_text_and_the_policy_would_stop_a_script(project, model, browser):
    project.servers(**{HOSTILE: {"tools": project.write("t.json", {"tools": [tool("t", HOSTILE)]}).name}})
    project.models({"tag": "m", "display": HOSTILE})
    task = {"id": HOSTILE, "prompt": HOSTILE, "category": HOSTILE, "expect_tool": "t", "expect_args": {"a": HOSTILE}}
    project.write("scenarios/tasks.yaml", [task])
    project.write("scenarios/s.yaml", {"task": HOSTILE, "goal_keywords": [HOSTILE], "mocks": {"t": HOSTILE}})
    model.script = turns(calls((HOSTILE, HOSTILE), ("t", {})), say(HOSTILE + "\u202e\x00"))
    project.run("sweep")
    page(project)

    browser.open(project.root / "report.html")

    assert browser.value("document.querySelectorAll('body script, img, #planted').length") == 0
    assert HOSTILE + "\\u202e\\x00" in browser.value("[...document.querySelectorAll('dd')].map(d => d.textContent)")
    browser.value("document.body.append(Object.assign(document.createElement('script'), {text: 'document.title=1'}))")
    assert browser.value("document.title") == "Scorecard"


def test_it_follows_the_colour_scheme_and_fits_a_phone(two_servers, browser):
    two_servers.run("sweep")
    page(two_servers)
    grounds = []

    for scheme in ("light", "dark"):
        browser.open(two_servers.root / "report.html", 360, scheme)
        grounds.append(int(browser.value("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]))
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")
        browser.value("document.querySelector('.map a').click(); document.querySelector(':target .task').click()")
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")

    assert grounds[0] > 200 > 50 > grounds[1]


@pytest.fixture
def long_lists(two_servers, model):
    """Thirty more tasks fail, so that the pages scroll."""
    tasks = [{"id": f"t{number}", "prompt": f"Rain {number}?", "expect_tool": "get_weather"} for number in range(30)]
    two_servers.write("scenarios/weather/more.yaml", [task | {"category": "rain"} for task in tasks])
    two_servers.write("scenarios/job.yaml", {"task": "Coat?", "goal_keywords": "sleet", "mocks": {"get_weather": "-"}})
    two_servers.run("sweep")
    page(two_servers)
    return two_servers.root / "report.html"


@pytest.mark.slow
def test_back_returns_to_the_same_row_and_a_task_leads_back_to_its_list(long_lists, browser):
    browser.open(long_lists, height=400)
    listed = "no_call: the model left out an expected call · Scorecard"
    browser.follow("no_call ×", listed)
    browser.value("scrollTo(0, 1100)")

    for way_back in ("history.back()", "document.querySelector(':target nav a').click()"):
        browser.follow("Rain 20?", "t20 · weather · m · Scorecard")
        assert browser.value("scrollY") == 0
        assert browser.shows("← no_call: the model left out an expected call\n← weather · m")
        browser.value(way_back)
        browser.wait_for(listed)
        assert browser.value("[scrollY, document.activeElement.innerText.includes('Rain 20?')]") == [1100, True]


@pytest.mark.slow
def test_an_unknown_address_says_so(long_lists, browser):
    browser.open(long_lists)
    browser.go("finding-0123456789abcdef", "Not found · Scorecard")
    assert browser.shows("Nothing in this report has that address") and browser.shows("last sweep")
    browser.go("glossary", "Glossary · Scorecard")
    assert not browser.shows("Nothing in this report has that address")


# A link inside a sentence has to be 24 px each way, as WCAG 2.2 asks, and any other target 44 px.
SMALL_TARGETS = """[...document.querySelectorAll('a, summary, label')].filter((target) => {
  const box = target.getBoundingClientRect(), least = getComputedStyle(target).display == 'inline' ? 24 : 44;
  return target.checkVisibility() && Math.min(box.width, box.height) < least;
}).map((target) => target.innerText)"""


@pytest.mark.slow
def test_a_phone_is_told_of_more_columns_and_has_targets_for_a_finger(long_lists, browser):
    hint = "getComputedStyle(document.querySelector('.scroll:has(.map)'), '::before')"
    browser.open(long_lists, 390)
    assert browser.value(f"[{hint}.content, {hint}.visibility]") == ['"More columns →"', "visible"]
    browser.value("document.querySelector('.scroll:has(.map)').scrollLeft = 1000")
    wait_until(lambda: browser.value(f"{hint}.visibility") == "hidden")

    browser.value("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    for kind in ("overview", "cell-", "task-", "scenario-", "finding-", "tools-"):
        browser.value(f"location.hash = document.querySelector('[id^={kind}]').id")
        assert browser.value(SMALL_TARGETS) == [], kind
        assert browser.value("document.documentElement.scrollWidth <= innerWidth"), kind

    browser.open(long_lists, 1200)
    assert browser.value(f"{hint}.content") == "none"
