"""Whether a mistake lies in something that the chat template hid, so that neither model nor tool is to blame."""

from scorecard.records.prompt_view import ConversationPart, Hidden, SchemaPart
from scorecard.score.mistakes import Habit, Mistake

# What a model has to see to avoid each habit.
_OF_ARGUMENT: dict[Habit, tuple[SchemaPart, ...]] = {
    "missing_argument": ("argument",),
    "misnamed_argument": ("argument",),
    "wrong_value": ("argument", "fields", "values", "description"),
    "wrong_form": ("argument", "fields", "values", "description", "type", "format", "limits"),
}
_OF_CONVERSATION: dict[Habit, tuple[ConversationPart, ...]] = {
    "loop": ("results", "calls", "second_call"),
    "half_done": ("results", "later_tools"),
    **dict.fromkeys(("gave_up", "from_preview"), ("results", "later_tools")),
    **dict.fromkeys(("guessed_value", "false_success", "misread", "wrong_outcome"), ("results",)),
}


def unseen_by(mistake: Mistake) -> Hidden | ConversationPart | None:
    view, turns = mistake.graded.view, mistake.graded.trial.transcript.turns
    if view is None:
        return None
    if mistake.habit in _OF_ARGUMENT:
        return _hidden_of_argument(mistake, view.hidden)
    most_calls = max((len(turn.calls) for turn in turns[:-1]), default=0)
    met = (part for part in view.dropped if most_calls >= (2 if part == "second_call" else 1))
    return next((part for part in met if part in _OF_CONVERSATION.get(mistake.habit, ())), None)


def _hidden_of_argument(mistake: Mistake, hidden: tuple[Hidden, ...]) -> Hidden | None:
    if not (mistake.tool and mistake.argument and mistake.attempt):
        return None
    tool, name = mistake.tool, mistake.argument
    shown_name = tool.face.renamed.get(name, name) if tool.face else name
    is_invalid = any(flaw.argument == name for flaw in mistake.attempt.flaws)
    is_left_out = mistake.habit in ("missing_argument", "misnamed_argument")
    own = (one for one in hidden if one.tool == tool.shown.name and one.path[:1] == (shown_name,))
    for one in (one for one in own if one.part in _OF_ARGUMENT[mistake.habit]):
        # A limit explains only a value that the schema refuses, and a hidden field not why its argument is absent.
        if (is_invalid or one.part != "limits") and (len(one.path) == 1 or not is_left_out):
            return one
    return None
