"""Text from users, servers and models stays text, in Markdown, in a terminal and in a CI log."""

import re

# Control characters, the overrides that reorder text, and what no UTF-8 or XML file can hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]")
# GitHub acts on @name, #12, :emoji: and bare URLs after it has decoded entities. A zero-width space stops it.
_TRIGGER = re.compile(r"(@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.))")


def printable(text: str) -> str:
    """Control characters spelt out; newlines and tabs kept."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def line(text: str) -> str:
    return printable(" ".join(text.split()))


def log_safe(text: str) -> str:
    """For a terminal or a log. GitHub's runner takes `::` at the start of a line, and `##[`, as a command."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def md(text: str) -> str:
    """One line of Markdown that renders as `text`, also inside a table."""
    text = line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _TRIGGER.sub(r"\1&#8203;", _MARKUP.sub(lambda found: "\\" + found[0], text))


def code(name: str) -> str:
    """A name as a code span, where it is plain enough for one."""
    return f"`{name}`" if re.fullmatch(r"[\w./:$-]+", name) else md(name)


def table(header: list[str], rows: list[list[str]]) -> str:
    """Cells must be escaped already. Without padding, a changed cell changes one line."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def page(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def section(title: str, *blocks: str) -> str:
    """Nothing at all where it has no content."""
    return page(title, *blocks).rstrip("\n") if any(blocks) else ""


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
