"""Field types shared by the records that users write."""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

from scorecard.jsontext import strings

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


class SpeltInt(int):
    """An integer that remembers an unusual spelling, such as 007."""

    spelling: str


class SpeltFloat(float):
    """A float that remembers its spelling, such as 1.10."""

    spelling: str


def as_text(value: Any) -> Any:
    """A number or boolean as its author typed it; anything else unchanged."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return getattr(value, "spelling", str(value))
    return value


def as_list(value: Any) -> list[Any]:
    """A list without its blank entries. A single value stands for a list with that one entry."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item is not None and not (isinstance(item, str) and not item.strip())]


def has_variable(value: Any) -> bool:
    """Whether a value names a variable of the environment."""
    return any(name != "TRIAL_DIR" for text in strings(value) for name, _ in VARIABLE.findall(text))


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty; fill it in")
    return text.strip()


def caseless(field: str, case: Callable[[str], str] = str.lower) -> Any:
    """A validator for a field whose values are keywords. It puts them into the letter case that the field has."""
    return field_validator(field, mode="before")(lambda value: case(value.strip()) if isinstance(value, str) else value)


Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(as_list)]
Text = Annotated[str, BeforeValidator(as_text)]
Name = Annotated[Text, AfterValidator(_not_blank)]
Texts = Several[Text]


class Entry(BaseModel):
    """A mapping in a user's file. An unknown key is an error, and a key left blank counts as left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    guessed_keys: ClassVar[dict[str, str]] = {}  # the remedy for each key that people guess, but that does not exist

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        optional = {name for name, field in cls.model_fields.items() if field.default is not None}
        return {key: value for key, value in data.items() if value is not None or key not in optional}
