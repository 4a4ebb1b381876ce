"""Text from users, servers and models stays text, in Markdown, in a terminal and in a CI log."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

# These are control characters, the overrides that reorder text, and characters that no UTF-8 or XML file can hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]")
# GitHub acts on @name, #12, :emoji: and bare URLs after it has decoded entities. A zero-width space prevents that.
_TRIGGER = re.compile(r"(@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.))")


def printable(text: str) -> str:
    """The text with its control characters spelt out, except newlines and tabs."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def line(text: str) -> str:
    return printable(" ".join(text.split()))


def log_safe(text: str) -> str:
    """Text for a terminal or a log. GitHub's runner would take `::` at the start of a line, or `##[`, as a command."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def md(text: str) -> str:
    """One line of Markdown that renders as `text`, also inside a table."""
    text = line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _TRIGGER.sub(r"\1&#8203;", _MARKUP.sub(lambda found: "\\" + found[0], text))


def code(name: str) -> str:
    """A name as a code span, or as escaped text if it holds characters that could break out of the span."""
    return f"`{name}`" if re.fullmatch(r"[\w./:$-]+", name) else md(name)


def table(header: list[str], rows: list[list[str]]) -> str:
    """Cells must be escaped already. They are not padded, so that a changed cell changes only one line."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def page(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def section(title: str, *blocks: str) -> str:
    """A section with its title, or an empty text if the section has no content."""
    return page(title, *blocks).rstrip("\n") if any(blocks) else ""


def folded(summary: str, *blocks: str) -> str:
    """Blocks that stay out of sight until the reader opens them. The summary is our own text."""
    return f"{section(f'<details><summary>{summary}</summary>', *blocks)}\n\n</details>" if any(blocks) else ""


def fenced(language: str, lines: Sequence[str]) -> str:
    """The fence is longer than any run of backticks in the text, so the text cannot end the block."""
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def unfolded_words(markdown: str) -> int:
    """What a reader meets before opening any fold."""
    return len(re.sub(r"</summary>.*?</details>", "", markdown, flags=re.DOTALL).split())


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def prose(sentence: str) -> str:
    """One of our own sentences, which may quote anyone's text. Its harmless code spans stay code spans."""
    pieces = re.split(r"(`[\w ./:=,'\"{}&$-]+`)", sentence)
    # The letters round each piece keep `md` from trimming its spaces.
    return "".join(piece if i % 2 else md(f"x{piece}x")[1:-1] for i, piece in enumerate(pieces))


def render_json(document: dict[str, Any]) -> str:
    """The JSON is ASCII only, and escapes `##[`, which would be a command in a GitHub log."""

    # With `indent` the encoder runs in Python, at a tenth of the speed, so each cell gets one line instead.
    def entry(key: str, value: Any) -> str:
        if isinstance(value, dict) and value and all(isinstance(inner, dict) for inner in value.values()):
            inner = ",\n".join(f"  {json.dumps(name)}: {json.dumps(item)}" for name, item in value.items())
            return f" {json.dumps(key)}: {{\n{inner}\n }}"
        return f" {json.dumps(key)}: {json.dumps(value)}"

    return ("{\n" + ",\n".join(entry(*item) for item in document.items()) + "\n}\n").replace("##[", "#\\u0023[")
