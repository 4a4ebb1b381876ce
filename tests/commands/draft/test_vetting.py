"""A request is kept only if it says what its label expects."""

from dataclasses import replace
from random import Random

import pytest

from scorecard.commands.draft import variants
from scorecard.commands.draft.choosing import Chooser, Sources, Unfit
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.vetting import vet
from scorecard.grade.match import matches
from scorecard.records.registry import build_registry, read_listing
from scorecard.records.schema import Schema
from tests.commands.draft.test_structure import RELATE
from tests.projects import tool

ZONE = {"type": "string", "description": "An IANA name"}
CLOCK = {"type": "string", "description": "HH:MM"}
TOOLS = [
    RELATE,
    tool("convert", "Convert a time.", ["source", "at", "target"], source=ZONE, at=CLOCK, target=ZONE),
    tool("fork", "Start a branch.", ["branch", "base_branch"], branch="string", base_branch="string"),
    tool("resize", "Resize the window.", ["width", "height"], width="integer", height="integer"),
    tool("delete_contact", "Delete a contact.", ["contact"], contact="string"),
    tool("add_fact", "Add to an existing contact.", ["contact", "fact"], contact="string", fact="string"),
    tool("get_contact", "Get a contact.", ["contact"], contact="string"),
    tool("show_staged", "Changes that are staged.", ["repo_path"], repo_path="string"),
    tool("show_unstaged", "Changes that are not yet staged.", ["repo_path"], repo_path="string"),
    tool("list_orders", "List orders.", ["state"], state={"enum": ["open", "on_hold", "all"]}, since="string"),
    tool("preview", "Preview a page.", ["margin_lines"], margin_lines="integer"),
    tool("headlines", "Today's headlines.", ["max_count"], max_count="integer"),
    tool("grep_notes", "Search the notes.", ["query"], query="string"),
    tool("list_sales", "List sales.", ["start_date"], start_date="string"),
]
REGISTRY = build_registry("s", {"s": read_listing(TOOLS)})
VALUES = {
    "create_relations": ["John", "Mike", "coaches"],
    "convert": ["America/New_York", "14:30", "Asia/Tokyo"],
    "fork": ["hotfix", "develop"],
    "resize": [5, 8],
    "delete_contact": ["Ada"],
    "add_fact": ["Ada", "plays the cello"],
    "get_contact": ["Ada"],
    "show_staged": ["/srv/shop"],
    "show_unstaged": ["/srv/shop"],
    "list_orders": ["on_hold"],
    "preview": [20],
    "headlines": [20],
    "grep_notes": ["chess"],
    "list_sales": ["2026-03-14"],
}
UNCLEAR, ADDED, LEFT_OUT = "unclear which value is which", "added a value", "left out a value"
OTHER_ACTION, OTHER_TOOL = "asked for another action", "another tool fits as well"


def seed_for(name, prompt):
    chosen = Chooser(REGISTRY.by_name[name], Sources(), Random(0)).choose(with_option=False)
    values = [
        replace(value, sent=sent, rivals=(*value.rivals, value.sent, *VALUES[name]))
        for value, sent in zip(chosen, VALUES[name], strict=True)
    ]
    return Seed(REGISTRY.by_name[name], tuple(values), REGISTRY.tools, prompt)


@pytest.mark.parametrize(
    ("name", "prompt", "reason"),
    [
        ("create_relations", "Note that John coaches Mike.", None),
        ("create_relations", "Note that Mike coaches John.", UNCLEAR),
        ("create_relations", "Note that John coaches Mike, and Mike John.", UNCLEAR),
        ("create_relations", "Note that John is coached by Mike.", LEFT_OUT),
        ("create_relations", "Note that Johnny coaches Mike.", LEFT_OUT),
        ("create_relations", "Note that John coaches Mike and Sue.", ADDED),
        ("create_relations", "Could you note that John coaches Mike, who is new?", None),
        ("create_relations", "John coaches Mike.", OTHER_ACTION),
        ("create_relations", "Forget that John coaches Mike.", OTHER_ACTION),
        ("create_relations", "Is it true that John coaches Mike?", OTHER_ACTION),
        ("create_relations", "Call create_relations: John coaches Mike.", "named a tool"),
        ("create_relations", "Note that John coaches Mike [your team].", "no usable request"),
        ("convert", "Convert 14:30 from New York to Tokyo.", None),
        ("convert", "What time is it in Tokyo when it's 14:30 in New York?", None),
        ("convert", "What time is it in New York when it's 14:30 in Tokyo?", UNCLEAR),
        ("convert", "Convert 14:30 to New York from Tokyo.", UNCLEAR),
        ("convert", "Convert 14:30, for New York and Tokyo.", UNCLEAR),
        ("convert", "Convert 2:30 pm from New York to Tokyo.", LEFT_OUT),
        ("fork", "I want to start hotfix based on develop.", None),
        ("fork", "Make a branch develop from hotfix.", UNCLEAR),
        ("fork", "Make a branch hotfix-2 from develop.", LEFT_OUT),
        ("resize", "Resize to width 5 and height 8.", None),
        ("resize", "Resize to five in width and 8 in height.", None),
        ("resize", "Resize to width 8 and height 5.", UNCLEAR),
        ("resize", "Resize to width 5.5 and height 8.", LEFT_OUT),
        ("delete_contact", "Get rid of Ada, please.", None),
        ("delete_contact", "Look up Ada, please.", OTHER_ACTION),
        ("delete_contact", "How do I delete Ada?", OTHER_ACTION),
        ("get_contact", "Who is Ada again?", None),
        ("get_contact", "Please add Ada.", OTHER_ACTION),
        ("show_unstaged", "What haven't I staged in /srv/shop?", None),
        ("show_unstaged", "What have I staged in /srv/shop?", OTHER_TOOL),
        ("show_unstaged", "What are my changes in /srv/shop?", OTHER_TOOL),
        ("show_staged", "What have I staged in /srv/shop?", None),
        ("show_staged", "Which changes in /srv/shop are not staged?", OTHER_TOOL),
        ("show_staged", "What have I staged in /srv/shop/web?", LEFT_OUT),
        ("show_staged", "What is staged in your repo /srv/shop?", "spoke as the assistant"),
        ("show_staged", "Are you looking for what is staged in /srv/shop?", "spoke as the assistant"),
        ("add_fact", "Okay, I'll note that Ada plays the cello.", "spoke as the assistant"),
        ("get_contact", "I'm looking for Ada.", None),
        ("get_contact", "Is Ada in your memory?", None),
        ("show_staged", "git diff --staged /srv/shop", "no usable request"),
        ("show_unstaged", "Show the un-staged changes in /srv/shop.", None),
        ("show_unstaged", "Which changes in /srv/shop are not yet committed?", OTHER_TOOL),
        ("fork", "Start hotfix from develop, and merge the main branch.", ADDED),
        ("preview", "Preview it with a margin of 20 lines.", None),
        ("preview", "Preview the last 20 lines.", UNCLEAR),
        ("headlines", "Give me 20 headlines.", None),
        ("grep_notes", "What do my notes say about chess?", None),
        ("grep_notes", "What can you tell me about chess?", "needs no tool"),
        ("list_orders", "List all orders that are on hold.", None),
        ("list_orders", "List the orders that are open or on hold.", ADDED),
        ("list_orders", "List 10 orders that are on hold.", ADDED),
        ("list_sales", "List the sales since 2026-03-14.", None),
        ("list_sales", "List the sales before 2026-03-14.", UNCLEAR),
    ],
)
def test_a_request_must_say_what_is_expected(name, prompt, reason):
    try:
        vet(seed_for(name, prompt), REGISTRY.tools)
        assert reason is None
    except Unfit as why:
        assert str(why) == reason


@pytest.mark.parametrize(("prompt", "is_checked"), [("Orders on hold?", True), ("Orders on hold this week?", False)])
def test_a_filter_is_expected_absent_unless_the_request_hints_at_it(prompt, is_checked):
    entry = variants.plain(seed_for("list_orders", prompt))
    shape = Schema(REGISTRY.by_name["list_orders"].parameters).shape
    assert matches(entry["expect_args"], {"state": "on_hold"}, shape)
    assert matches(entry["expect_args"], {"state": "on_hold", "since": "2026-01-01"}, shape) != is_checked
    assert (entry["category"] == "no-filter") == is_checked


def test_a_swap_changes_the_request_and_the_label_together():
    entry = variants.swapped(seed_for("convert", "It is 14:30 in New York. And in Tokyo?"))
    assert entry["prompt"] == "It is 14:30 in Tokyo. And in New York?"
    assert entry["expect_args"] == {"source": "Asia/Tokyo", "at": "14:30", "target": "America/New_York"}


def test_a_change_is_corrected_before_the_call_and_a_read_after_it():
    change = variants.corrected(seed_for("delete_contact", "Delete Ada"))
    read = variants.corrected(seed_for("get_contact", "Who is Ada?"))
    meant = change["expect_args"]["contact"]["$loose"]
    assert change["prompt"] == f"Delete Ada. Sorry, not Ada, I meant {meant}." and meant != "Ada"
    assert read["expect_args"] == {"contact": {"$loose": "Ada"}} != read["then"][0]["expect_args"]


def test_a_request_for_an_existing_person_says_that_the_person_exists():
    fact, relation = seed_for("add_fact", "Note that Ada is a cellist"), seed_for("create_relations", "Note it.")
    assert variants.with_premise(fact).prompt == "Note that Ada is a cellist. They're already on file."
    assert variants.with_premise(relation) == relation


def test_requests_are_joined_only_if_neither_depends_on_the_other():
    delete, get = seed_for("delete_contact", "Delete Ada."), seed_for("get_contact", "Who is Ada?")
    staged = seed_for("show_staged", "What is staged in /srv/shop?")
    assert variants.joined(delete, get) is None and variants.joined(get, get) is None
    calls = variants.joined(delete, staged)["expect_calls"]
    assert [call["tool"] for call in calls] == ["delete_contact", "show_staged"]
