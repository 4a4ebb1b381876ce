"""Scripted writers. They read the brief as a model would, and know nothing of the code that wrote it."""

import json
import re

from tests.scripted import prompt_of, say


def brief_of(body):
    """The lines of a brief, by their first words."""
    return dict(re.findall(r"(?m)^([\w ]+): (.*)", prompt_of(body)))


def details_of(body):
    details = brief_of(body).get("Details", "none")
    return [] if details == "none" else details.split("; ")


def values_of(body):
    return [re.sub(r"^(.*?: |from |to )", "", detail) for detail in details_of(body)]


def wording(request):
    return say(json.dumps({"request": request}))


def literal(body):
    """Repeats the goal and each detail, and closes with words that no other request has."""
    brief = brief_of(body)
    if "Goal" not in brief:
        return say(json.dumps({"values": ["amber", "cobalt", "saffron"]}))
    filler = " ".join(f"{letter}{''.join(chr(97 + int(digit)) for digit in str(body['seed']))}z" for letter in "qxj")
    return wording(", ".join([brief["Goal"].split(". ")[0], *details_of(body), filler]))


def phrases(**templates):
    """Words a tool's requests with its templates in turn, where {0} is the first value. Other goals get `literal`."""
    left = {name.replace("_", " "): list(some) for name, some in templates.items()}

    def script(body):
        own = left.get(brief_of(body).get("Goal", "").split(". ")[0])
        return (
            wording(own.pop(0).format(*values_of(body)))
            if own and "Do not say" not in brief_of(body)
            else literal(body)
        )

    return script
