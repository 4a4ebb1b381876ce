"""The mark and the remedy of each fault of the set-up."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from scorecard.errors import FaultCode
from scorecard.records import Engine, Fault

ROOMY_CAP = 8192  # the token cap that remedies suggest
IF_PUBLIC = "If it is no secret, name it in the server's 'not_secrets'"
TOOLS_NOT_SHOWN = Fault("tools_not_shown", "the chat template does not show the tools to the model")

TRIMMED_AWAY: set[FaultCode] = {"context_overflow", "schema_rejected"}  # the faults that `trim` can mend


@dataclass(frozen=True, slots=True)
class SetupFault:
    """How reports present one kind of fault."""

    mark: str  # what its cell shows
    title: str
    remedy: str  # may hold {window}, {parser} or {template}, for the engine's own advice
    sentence: str = "{}"  # holds the fault's message


# A cell that met several of these faults shows the first.
SETUP_FAULTS: dict[FaultCode, SetupFault] = {
    "tools_not_shown": SetupFault(
        "template!", "Tools not shown", "Set {template} to one that shows tools, or choose another model."
    ),
    "context_overflow": SetupFault("ctx!", "Window too small", "{window}", "the request does not fit the window ({})"),
    "schema_rejected": SetupFault("schema!", "Tools rejected", "Simplify that schema; `scorecard lint` may show how."),
    "no_parser": SetupFault("parser!", "Calls not parsed", "{parser}"),
    "default_cap": SetupFault(
        "cap!",
        "Reasoning cut off",
        f"Choose a cap, as with `params: {{{{max_tokens: {ROOMY_CAP}}}}}`, or turn the model's reasoning down.",
    ),
    "outage": SetupFault("err", "Outage", "The next sweep tries again."),
    "template_refusal": SetupFault(
        "template!",
        "Refused by the template",
        "Set {template} to one that takes these messages, and run `sweep --force --tasks ID`.",
    ),
    "always_fails": SetupFault(
        "request!",
        "Requests always fail",
        "Look in the engine's log, mend or upgrade the engine, and run `sweep --force --tasks ID`.",
    ),
}


def remedy(code: FaultCode, engine: Engine, prompt_tokens: int = 0, *, tools_unsupported: bool = False) -> str:
    """What mends a fault of the set-up on this engine."""
    if tools_unsupported:
        return engine.parser_hint
    window = engine.window_remedy(prompt_tokens)
    return SETUP_FAULTS[code].remedy.format(window=window, parser=engine.parser_hint, template=engine.template_setting)


def trim_remedy(columns: Iterable[str]) -> str:
    """The remedy that needs no change to the engine or the server."""
    commands = " and ".join(f"`scorecard trim {shlex.quote(column)}`" for column in columns)
    return f"Or run {commands} for overrides with smaller, simpler tools."
