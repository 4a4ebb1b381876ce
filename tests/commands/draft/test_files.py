"""A server of files has twins, several tools that take a path, and a glob."""

from dataclasses import replace
from random import Random

import pytest
import yaml

from scorecard.commands.draft.actions import twins_of
from scorecard.commands.draft.arguments import takes_glob
from scorecard.commands.draft.choosing import Chooser, Sources, Unfit
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.vetting import vet
from scorecard.grade.match import matches
from scorecard.records.registry import build_registry, read_listing
from scorecard.records.schema import Schema
from tests.commands.draft.writers import phrases
from tests.projects import SHARED, needs_shared, tool

FILES = [
    tool("read_file", "Read a file. Deprecated: use read_text_file.", ["path"], path="string"),
    tool("read_text_file", "Read the text of a file.", ["path"], path="string"),
    tool("read_media_file", "Read a picture or a sound. For text, use read_text_file.", ["path"], path="string"),
    tool("list_directory", "List what a folder holds.", ["path"], path="string"),
    tool("search_files", "Find the files that match a glob.", ["path", "pattern"], path="string", pattern="string"),
]
REGISTRY = build_registry("s", {"s": read_listing(FILES)})


def test_only_a_tool_that_does_the_same_is_a_twin():
    twins = {one.name: [twin.name for twin in twins_of(one, REGISTRY.tools)] for one in REGISTRY.tools}
    assert {name: own for name, own in twins.items() if own} == {
        "read_file": ["read_text_file"],
        "read_text_file": ["read_file"],
    }


@pytest.mark.parametrize(("text", "is_glob"), [("", True), ("A regex", False), ("A wildcard, not a regex", True)])
def test_the_nearest_text_says_whether_a_pattern_is_a_glob(text, is_glob):
    assert takes_glob("pattern", {"description": text}, REGISTRY.by_name["search_files"]) == is_glob


def test_a_glob_may_be_asked_for_in_words_and_has_to_be_sent_as_a_glob():
    search = REGISTRY.by_name["search_files"]
    folder, glob = Chooser(search, Sources(), Random(0)).choose(with_option=False)
    seed = Seed(search, (folder, replace(glob, sent="*.pdf")), REGISTRY.tools)
    assert "." not in folder.sent
    for words in ("my PDFs", "the .pdf files", "**/*.pdf"):
        vet(replace(seed, prompt=f"Find {words} in {folder.sent}."), REGISTRY.tools)
    with pytest.raises(Unfit, match="left out a value"):
        vet(replace(seed, prompt=f"Find my papers in {folder.sent}."), REGISTRY.tools)

    def passes(pattern):
        arguments = {"path": folder.sent, "pattern": pattern}
        return matches(seed.expectation["expect_args"], arguments, Schema(search.parameters).shape)

    assert [passes(pattern) for pattern in ("*.pdf", "**/*.pdf", "pdf", ".pdf", "*.csv")] == [True, True] + [False] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "server", [FILES, pytest.param({"tools": str(SHARED / "catalogs/filesystem.json")}, marks=needs_shared)]
)
def test_the_everyday_tools_get_tasks(project, model, server):
    project.servers(files=server)
    model.script = phrases(read_text_file=["Read {0} to me."], search_files=["Find my {1} files under {0}."])
    drafts = yaml.safe_load(project.run("draft", "--count", 1, "--tools", "read_text_file,search_files").stdout)
    read, search = (task for task in drafts if task["category"] in ("simple", "no-filter"))
    assert read["prompt"].endswith(" to me.") and search["prompt"].startswith("Find my .")
    assert [call["tool"] for call in read["expect_one_of"]] == ["read_text_file", "read_file"]
    assert search["expect_args"].keys() == {"path", "pattern"}
