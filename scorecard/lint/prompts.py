"""Whether a prompt gives away the tool that should answer it."""

import re

from scorecard.text import fold


def names_tool(prompt: str, tool_name: str) -> bool:
    """Whether the prompt holds the tool's name as an identifier.

    "List my notes" is a fair request for `list_notes`, and so is "search for rye" for `search`: a name that is
    an ordinary word counts only as code, or next to the word "tool".
    """
    name, text = re.escape(fold(tool_name)), fold(prompt)
    if tool_name.isalpha() and (tool_name.istitle() or tool_name.islower() or tool_name.isupper()):
        as_code, called_a_tool = rf"`{name}`|\b{name}\(", rf"\b{name}['\"]? (tool|function)\b|\btool ['\"]?{name}\b"
        return re.search(f"{as_code}|{called_a_tool}", text) is not None
    return re.search(rf"(?<![\w-]){name}(?![\w-])", text) is not None
