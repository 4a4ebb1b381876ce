"""The manual says what the program does. `uv run python -m tests.test_docs` rewrites the command reference."""

import re
import shlex
from itertools import takewhile

import click
import pytest

from scorecard.cli import main
from scorecard.project.document import read_yaml
from scorecard.project.task_format import TaskEntry
from scorecard.records import Model, Settings
from tests.projects import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "mcp_server/README.md", *sorted(REPOSITORY.glob("docs/*/*.md"))]
GUIDES = sorted(REPOSITORY.glob("docs/guides/*.md"))
REFERENCE = REPOSITORY / "docs/reference/commands.md"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def blocks(page, language):
    return [text for kind, text in FENCE.findall(page.read_text(encoding="utf-8")) if kind == language]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def help_sections(command, name, parent=None):
    context = click.Context(command, parent, name, **command.context_settings, terminal_width=100)
    yield f"{'###' if parent and parent.parent else '##'} {context.command_path}\n\n```text\n{context.get_help()}\n```"
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from help_sections(command.get_command(context, inner), inner, context)


def command_reference():
    opening = (
        "# Commands\n\nGenerated from `--help` by `uv run python -m tests.test_docs`. `python -m scorecard` works too."
    )
    return "\n\n".join([opening, *help_sections(main, "scorecard")]) + "\n"


def parse(command, words, parent=None):
    """Raises click.UsageError for a command or option that does not exist, or that lacks its value."""
    # A command keeps the help option that its first context gave it, so this context must be like the real one.
    context = click.Context(command, parent, **command.context_settings)
    _, rest, _ = command.make_parser(context).parse_args(words)
    if rest and isinstance(command, click.Group):
        parse(command.resolve_command(context, rest)[1], rest[1:], context)


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == command_reference(), "run `uv run python -m tests.test_docs`"


@each_page
def test_every_command_shown_parses(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    lines += re.findall(r"`(scorecard [^`]*)`", prose(page))
    for line in lines:
        if found := re.match(r"(?:\w+=\S+ )*(?:uv run )?scorecard (.*)", line):
            words = shlex.split(found[1], comments=True)
            parse(main, list(takewhile(lambda word: word not in ("|", ">", "&&"), words)))


@pytest.mark.parametrize("line", ["swep", "sweep --modle m", "import bfcl --out"])
def test_a_wrong_command_would_be_noticed(line):
    with pytest.raises(click.UsageError):
        parse(main, line.split())


@each_page
def test_every_yaml_example_is_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        (tmp_path / "example.yaml").write_text(block, encoding="utf-8")
        value = read_yaml(tmp_path / "example.yaml").value
        for item in value if isinstance(value, list) else [value]:
            kinds = {"tag": Model, "servers": Settings, "prompt": TaskEntry, "task": TaskEntry}
            if kind := next((kinds[key] for key in kinds if key in item), None):
                kind.model_validate(item)


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_guide_and_the_reference_every_page():
    index = prose(REPOSITORY / "docs/reference/README.md") + "(README.md)"
    assert [page for page in GUIDES if f"(docs/guides/{page.name}" not in prose(PAGES[0])] == []
    assert [page for page in REPOSITORY.glob("docs/reference/*.md") if f"({page.name})" not in index] == []


def test_the_readme_and_the_guides_stay_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in (PAGES[0], *GUIDES)) <= 6000


@pytest.mark.parametrize(
    ("record", "pages"), [(Settings, "configuration"), (Model, "configuration"), (TaskEntry, "tasks scenarios")]
)
def test_every_key_is_documented(record, pages):
    text = "".join(prose(REPOSITORY / f"docs/reference/{name}.md") for name in pages.split())
    assert [key for key in record.model_fields if not re.search(rf"`{key}\b", text)] == []


if __name__ == "__main__":
    REFERENCE.write_text(command_reference(), encoding="utf-8")
