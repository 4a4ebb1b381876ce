"""What real engines take, and published templates show, of real servers' schemas, with and without `schema: simple`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from scorecard.adapter.listing import apply_overrides
from scorecard.adapter.misfits import fitting
from scorecard.jsontext import estimate_tokens, list_at, mapping_at, stringify
from scorecard.records import Registry, Tool
from scorecard.records.overrides import ServerOverrides
from scorecard.records.registry import build_registry, read_listing
from scorecard.records.schema import ALTERNATIVES, walk
from tests.engines.offering import ENGINES, ask_engine, prompt, verdict

SIMPLE = ServerOverrides.model_validate({"*": {"schema": "simple"}})
MARK = "<<tool>>"  # It opens each tool's description, so that a prompt can be cut into its tools.


@click.command()
@click.argument("catalogs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("templates", nargs=-1, type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
def main(catalogs: Path, templates: tuple[Path, ...]) -> None:
    """Each JSON file in CATALOGS has one server's `tools`, or the tools of several by their names.

    Each engine is asked for one token, with a prompt of just the tools' names.

    Set SCORECARD_TEST_LLAMA_SERVER and SCORECARD_TEST_OLLAMA to the paths of those programs.
    """
    full = list(servers_in(catalogs))
    simple = [apply_overrides(server, {server.name: fitting(server, SIMPLE)[0]}) for server in full]
    tools = [tool for server in full for tool in server.tools]
    click.echo(f"| {len(full)} servers, {len(tools)} tools | As listed | `schema: simple` |\n|---|---|---|")

    def row(label: str, cells: list[str]) -> None:
        click.echo(f"| {' | '.join([label, *cells])} |")

    def answers(engine: str, requests: list[Any], *question: Any) -> tuple[list[Any], list[Any]]:
        with TemporaryDirectory() as folder:
            found = ask_engine(engine, Path(folder), requests, *question)
        return found[: len(full)], found[len(full) :]

    row("Tokens, estimated", [f"{sum(estimate_tokens(s.offered) for s in side):,}" for side in (full, simple)])
    for engine in ENGINES:
        sides = answers(engine, [server.offered for server in full + simple], verdict)
        row(f"Servers on {engine}", [tally(full, side) for side in sides])
    for template in templates:
        sides = answers("embedded", [marked(server) for server in full + simple], prompt, template)
        row(f"Tools that {template.stem} shows whole", [str(sum(map(shown_whole, full, side))) for side in sides])


def servers_in(folder: Path) -> Iterator[Registry]:
    for path in sorted(folder.glob("*.json")):
        saved = json.loads(path.read_text(encoding="utf-8"))
        for name, tools in ({path.stem: saved["tools"]} if "tools" in saved else saved).items():
            yield build_registry(name, {name: read_listing(tools)})


def tally(servers: list[Registry], verdicts: list[str]) -> str:
    counts = ", ".join(f"{number} {word}" for word, number in Counter(verdicts).most_common())
    failed = [server.name for server, word in zip(servers, verdicts, strict=True) if word != "taken"]
    return f"{counts} ({', '.join(failed)})" if failed else counts


def marked(server: Registry) -> list[dict[str, Any]]:
    functions = (entry["function"] for entry in server.offered)
    return [{"type": "function", "function": f | {"description": MARK + f.get("description", "")}} for f in functions]


def shown_whole(server: Registry, text: str | None) -> int:
    """The number of tools whose part of the prompt has every fact of the server's own schema."""
    parts = zip(server.tools, text.split(MARK)[1:], strict=True) if text else ()
    return sum(all(fact in part for fact in facts(tool)) for tool, part in parts)


def facts(tool: Tool) -> Iterator[str]:
    """Each name, description and allowed value of its arguments, at any depth."""
    steps = ("properties", "items", "additionalProperties", "$ref", *ALTERNATIVES)
    for path, node in walk([tool.parameters], steps, tool.parameters):
        yield from mapping_at(node, "properties")
        choices = [*list_at(node, "enum"), node.get("const")]
        yield from (stringify(choice) for choice in choices if choice is not None)
        if path:
            yield node.get("description", "").strip()


if __name__ == "__main__":
    main()
