"""`${VAR}` and `${VAR:-default}`.

Strings that say how to reach a server or a model are expanded only when it is reached, so that
reports need no secrets.
"""

import os
import re
from collections.abc import Mapping
from typing import Any

from scorecard.errors import BadInput, Place
from scorecard.jsontext import map_strings, strings
from scorecard.records.fields import VARIABLE
from scorecard.secrets import Secrets

TRIAL_DIR = "${TRIAL_DIR}"


def expand(value: Any, place: Place | None, secrets: Secrets | None = None, given: Mapping[str, str] = {}) -> Any:
    """A copy of `value` with each variable filled in, and noted in `secrets`. `given` overrides the environment."""

    def fill(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name in given:
            return given[name]
        text = os.environ.get(name)
        if not text and default is not None:
            return default
        if text is None:
            raise BadInput(f"the variable {name} is not set. Export it, or write ${{{name}:-default}}.", place)
        if secrets:
            secrets.add(text, f"${{{name}}}")
        return text

    return map_strings(value, lambda text: VARIABLE.sub(fill, text))


def variables_in(value: Any) -> dict[str, str]:
    """Each variable that `value` names, with what it stands for now."""
    found = (match for text in strings(map_strings(value, str)) for match in VARIABLE.findall(text))
    return {name: os.environ.get(name) or default for name, default in found if name != "TRIAL_DIR"}
