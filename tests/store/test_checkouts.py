"""What git or a wrong clock did to the checked-in files."""

from datetime import date

import pytest

from tests.projects import NOTES, WEATHER, WEATHER_TASKS
from tests.servers import wayward


@pytest.mark.slow
def test_a_sweep_with_nothing_to_do_leaves_a_checkout_with_autocrlf_clean(two_servers):
    two_servers.servers({"badges": "badges"}, weather=WEATHER, notes=wayward(NOTES))
    two_servers.write(".gitignore", "results/*.json")
    two_servers.run("sweep")
    two_servers.commit()
    two_servers.git("config", "core.autocrlf", "true")
    for name in ("SCORECARD.md", "tools.lock.json", "badges/notes.svg"):
        (two_servers.root / name).unlink()
    two_servers.git("checkout", ".")
    before = two_servers.files()
    assert b"\r\n" in before["tools.lock.json"]

    for command in ("sweep", "lock", "report"):
        two_servers.run(command)
    assert two_servers.git("status", "--porcelain").stdout == ""


def test_a_folder_dated_in_the_future_does_not_date_later_reports(two_servers):
    two_servers.run("sweep")
    (journal,) = two_servers.journals()
    today = journal.parent.name
    two_servers.write(f"results/2999-01-01/{journal.name}", journal.read_text().replace(today, "2999-01-01"))
    journal.unlink()
    assert two_servers.json("report")["date"] <= date.today().isoformat()

    two_servers.write("scenarios/weather/tasks.yaml", [*WEATHER_TASKS, {"prompt": "Bye!", "expect_tool": None}])
    two_servers.run("sweep")
    assert today <= two_servers.json("report")["date"] <= date.today().isoformat()
