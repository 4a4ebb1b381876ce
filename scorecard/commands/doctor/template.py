"""Says what a sweep's report would say of the chat template."""

from collections.abc import Iterator

from scorecard.commands.doctor.asking import Reading
from scorecard.faults.remedies import TOOLS_NOT_SHOWN, remedy
from scorecard.records import Engine, Registry
from scorecard.records.engine_schemas import tally_hidden_keywords
from scorecard.records.prompt_view import PromptView
from scorecard.report.hidden import DATED, DATED_REMEDY, name_hidden, remedy_for_hidden


def check_template(view: PromptView | None, engine: Engine) -> Iterator[Reading]:
    """`view` is None where the engine shows no prompt."""
    if view is None:
        return
    if not view.shows_tools:
        yield "failed", TOOLS_NOT_SHOWN.message, remedy(TOOLS_NOT_SHOWN.code, engine)
        return
    yield "ok", "its chat template shows the tools", None
    if view.dated:
        yield "warning", DATED, DATED_REMEDY.format(engine.template_setting)


def check_schemas(view: PromptView | None, registry: Registry, engine: Engine) -> Iterator[Reading]:
    if view and view.hidden:
        yield (
            "warning",
            f"hidden from the model: {name_hidden(view.hidden)}",
            remedy_for_hidden(view.hidden, (), engine),
        )
    elif view is None and (words := tally_hidden_keywords(engine.name, registry.tools)):
        yield "warning", f"the engine hides these keywords: {words}", "Repeat what matters in the descriptions."
