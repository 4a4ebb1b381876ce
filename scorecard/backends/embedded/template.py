"""The chat template that the engine is given. It is the user's or the model's own, with a fixed date."""

import json
from datetime import datetime
from pathlib import Path

from scorecard.cache import recall, remember
from scorecard.errors import FaultError

OWN_TEMPLATE = "{#- the model's own template -#}"
CLOCK = "strftime_now"
METADATA_BYTES = 64 << 20  # A GGUF file begins with its vocabulary and its templates, which take a few megabytes.

# A prompt that held today's date would change every day under one fingerprint. Some templates calculate with the date,
# so it has to be a real one.
DATE = datetime(2026, 1, 15, 12)
# llama.cpp hands these two to every template.
DATE_VARIABLES = {"date_string": json.dumps(f"{DATE:%d %b %Y}"), "datetime": json.dumps(f"{DATE:%b %d %Y}")}


def prepare_template(template: str | None, gguf: Path, digest: str) -> str | None:
    """None leaves the choice to the GGUF file."""
    if template and OWN_TEMPLATE in template:
        if not (own := _own_template(gguf, digest)):
            raise FaultError(f"The 'template' builds on the model's own, but '{gguf.name}' has none. Name another.")
        template = template.rstrip().replace(OWN_TEMPLATE, own)
    if template:
        return with_fixed_date(template)
    with gguf.open("rb") as stream:
        if CLOCK.encode() not in stream.read(METADATA_BYTES):
            return None
    return with_fixed_date(_own_template(gguf, digest, "tool_use") or _own_template(gguf, digest))


def with_fixed_date(template: str) -> str:
    """Defines a macro that takes the place of the engine's clock. A macro of the template's own still wins."""
    if CLOCK not in template:
        return template
    fields = {f"%{letter}": DATE.strftime(f"%{letter}") for letter in "aAbBdeFHIjmMpSTyY"}
    fields |= {f"%-{letter}": fields[f"%{letter}"].lstrip("0") for letter in "dHIm"} | {"%Z": "UTC", "%z": "+0000"}
    filters = "".join(f" | replace('{field}', '{text}')" for field, text in fields.items())
    return f"{{% macro {CLOCK}(format) %}}{{{{ format{filters} }}}}{{% endmacro %}}\n{template}"


def _own_template(gguf: Path, digest: str, *variant: str) -> str:
    """Empty if the file has none. It is remembered, because reading it takes seconds."""
    if (own := recall("template", digest, *variant)) is None:
        from gguf import GGUFReader, Keys

        field = GGUFReader(gguf).get_field(".".join((Keys.Tokenizer.CHAT_TEMPLATE, *variant)))
        remember(own := field.contents() if field else "", "template", digest, *variant)
    return own
