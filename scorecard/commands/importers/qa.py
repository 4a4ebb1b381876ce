"""The questions and answers of mcp-builder's evaluation files, as tasks that run against a real server."""

from collections.abc import Callable, Iterator
from inspect import cleandoc
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from scorecard.errors import BadInput, Place
from scorecard.project.files import read_bytes, shown_path
from scorecard.project.tasks import SCENARIO_TURNS
from scorecard.text import fold


def convert(path: Path, server: str, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    """An answer may be computed from several results, so it is expected in the reply alone, and in no result."""
    tasks = []
    seen: dict[str, int] = {}
    for pair, place in _pairs(path):
        texts = {_name(child): cleandoc("".join(child.itertext())).strip() for child in pair}
        question, answer = texts.get("question"), texts.get("answer")
        if not (question and answer):
            warn(f"{place}: the pair has no {'answer' if question else 'question'}, so it is left out.")
        elif fold(question) in seen:
            warn(f"{place}: the question repeats line {seen[fold(question)]}, so it is left out.")
        else:
            seen[fold(question)] = place.line
            tasks.append({"server": server, "prompt": question, "max_turns": SCENARIO_TURNS, "expect_answer": answer})
    return tasks


def _pairs(path: Path) -> Iterator[tuple[Element, Place]]:
    """The parser is fed line by line, because an element does not remember its line."""
    file = shown_path(path)
    lines: dict[Element, int] = {}
    parser: XMLPullParser[Element] = XMLPullParser(("start",))
    try:
        for number, line in enumerate(read_bytes(path).splitlines(keepends=True), 1):
            parser.feed(line)
            lines |= {element: number for *_, element in parser.read_events() if isinstance(element, Element)}
        parser.close()
    except ParseError as error:
        remedy = "Close every tag, and write '&' as '&amp;' and '<' as '&lt;'."
        place = Place(file, error.position[0])
        raise BadInput(f"this is not valid XML: {ErrorString(error.code)}. {remedy}", place) from None
    except (LookupError, ValueError):
        raise BadInput("the encoding that it declares cannot be read. Save it as UTF-8.", Place(file)) from None
    if not (pairs := [(element, Place(file, line)) for element, line in lines.items() if _name(element) == "qa_pair"]):
        raise BadInput("there is no <qa_pair>. Give an evaluation file as mcp-builder writes it.", Place(file))
    yield from pairs


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()
