"""The reports' terms in ordinary words."""

# Each of these completes "The model ...".
CODES = {
    "no_call": "left out an expected call",
    "unexpected_call": "called a tool where none fits",
    "wrong_tool": "called another tool than the expected one, or called out of order",
    "unknown_tool": "called a tool that does not exist",
    "extra_call": "made a call too many",
    "forbidden_call": "called a tool that the task forbids",
    "missing_argument": "left out an argument",
    "wrong_argument": "gave an argument the wrong value",
    "invalid_arguments": "sent arguments that break the tool's schema",
    "malformed_call": "sent a call that could not be read",
    "call_as_text": "wrote a call as text, where nothing runs it",
    "token_limit": "was cut off at the token limit",
    "cut_off": "was cut off before it had finished",
    "turn_limit": "was still calling tools on its last turn",
    "repeated_call": "repeated a call until it ran out of turns or tokens",
    "hidden_tool": "was not asked, because an override hides a tool that the task needs",
    "goal_missed": "did not give the expected answer",
    "ungrounded": "gave an answer that no tool result supports",
    "wrong_state": "did not leave the server or its files as the task asks",
    "no_skill": "did not load the skill that fits",
    "wrong_skill": "loaded another skill than the one that fits",
    "unexpected_skill": "loaded a skill where none fits",
    "skill_left_out": "was not shown the skill, because the catalog had no room for it",
}

TERMS = {
    "lower": "The weakest model that you care about.",
    "upper": "A model that should cope. Where it fails along with the lower one, suspect the tools or the task.",
    "all": "The column in which the model sees every server's tools at once.",
    "job": "A task in which the model gets its results and goes on. It is done if every repeat ends well.",
    "scenario": "A job with a file and a result of its own.",
    "step": "One of the user's messages in a conversation, with all that the model did about it.",
    "reference": "A series of calls, with an answer, that is known to pass.",
    "control": "A scenario that is run without its skill, to show what the skill adds.",
    "95% interval": "The range in which the rate on more tasks of this kind is likely to lie.",
    "stale": "Measured before the last change to the tools, the task or the model.",
}
