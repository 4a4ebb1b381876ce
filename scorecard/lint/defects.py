"""What lint can find. The codes are stable."""

from dataclasses import dataclass
from typing import Literal

from scorecard.errors import Place

Level = Literal["error", "warning", "info"]
LEVELS: tuple[Level, ...] = ("error", "warning", "info")


@dataclass(frozen=True, slots=True)
class Rule:
    level: Level
    reason: str
    remedy: str


# A finding is an error if no model can overcome it, or if it would make a figure false.
RULES = {
    "server_unlisted": Rule(
        "error",
        "None of its tools were checked.",
        "Get it to start, or commit the tools.lock.json of a machine where it does.",
    ),
    "lock_used": Rule(
        "warning", "Its locked tools were checked, and may be out of date.", "Get it to start, and lint again."
    ),
    "tool_left_out": Rule("error", "No model is offered this entry.", "Correct it in the server's tool list."),
    "window_overflow": Rule(
        "error",
        "The tools leave no room for a request.",
        "Run `scorecard trim`, or give the model a larger window.",
    ),
    "token_cost": Rule(
        "warning",
        "Every request carries the tools, and what they take is lost to results.",
        "Shorten the costliest tools, split the server, or run `scorecard trim`.",
    ),
    "too_many_tools": Rule(
        "warning",
        "Each further tool is one more wrong choice to make.",
        "Merge tools that overlap, or let users turn on only the groups that they need.",
    ),
    "colliding_names": Rule(
        "warning", "A model cannot tell the tools apart by name.", "Name each for what it acts on."
    ),
    "invalid_name": Rule(
        "warning", "Some engines refuse such a name.", "Use at most 64 ASCII letters, digits, '_' and '-'."
    ),
    "missing_description": Rule(
        "warning", "A model has only the name to go by.", "Say what the tool does, and when to use it."
    ),
    "similar_descriptions": Rule(
        "warning",
        "A model will mix the tools up.",
        "Open each description with what sets it apart, or merge the tools.",
    ),
    "undescribed_arguments": Rule(
        "info", "A model has to guess what to send.", "Describe each argument, with an example."
    ),
    "large_enum": Rule(
        "warning",
        "The values cost tokens in every request, and are hard to choose among.",
        "Take a string and answer a wrong one with the nearest values, or add a tool that looks them up.",
    ),
    "deep_nesting": Rule(
        "warning", "Small models misplace keys and brackets in nested values.", "Flatten them into plain arguments."
    ),
    "rejected_schema": Rule(
        "warning",
        "One such schema can fail the whole request, for every tool.",
        "Rewrite that part of the schema, or use the override 'schema: simple'.",
    ),
    "hidden_structure": Rule(
        "warning",
        "The model cannot see what form the value takes.",
        "Write the schema out in place, with 'anyOf' and 'enum', or use the override 'schema: simple'.",
    ),
    "hidden_keywords": Rule(
        "info",
        "The model is held to rules that it never sees.",
        "Repeat what matters in the descriptions, as the override 'schema: simple' does.",
    ),
    "skill_left_out": Rule("error", "No model is told of the skill.", "Correct its front matter."),
    "invalid_skill": Rule(
        "warning", "The Agent Skills format forbids this, so some clients skip the skill.", "Correct its front matter."
    ),
    "invalid_skill_name": Rule(
        "warning",
        "Strict clients refuse the skill.",
        "Name it like its folder, with at most 64 lowercase letters, digits and single hyphens.",
    ),
    "unknown_skill_field": Rule(
        "info", "Only some clients know such a field, and strict ones refuse it.", "Move your own under 'metadata'."
    ),
    "cut_description": Rule(
        "warning",
        "YAML reads all from ' #' on as a comment, so no model sees it.",
        "Put the description in quotes, or move a true comment above it.",
    ),
    "hidden_when_to_use": Rule(
        "warning",
        "Claude Code adds it to the description, so there the skill may trigger otherwise than measured.",
        "Move its text into the description, which every client shows.",
    ),
    "long_skill": Rule(
        "warning", "All of the body is loaded at once.", "Move details into files that the body refers to."
    ),
    "dead_reference": Rule(
        "warning", "A model that follows it gets an error.", "Put the file in the skill's folder, or correct the path."
    ),
    "unknown_skill_tool": Rule(
        "warning", "The skill asks for a call that cannot be made.", "Correct the name, or add the tool's server."
    ),
    "partial_skill": Rule(
        "warning",
        "In 'procedure' mode, the score describes less than clients would load.",
        "Set 'skill_mode' to 'catalog' or, for a skill without files, to 'body'.",
    ),
    "colliding_skills": Rule(
        "warning", "A model cannot tell the skills apart.", "Give each its own name, and say what sets it apart."
    ),
    "untested_skill": Rule(
        "warning", "Nothing shows that it triggers.", "Write tasks with 'expect_skill', or run `scorecard import`."
    ),
    "override_misfit": Rule("error", "A sweep refuses to start.", "Correct the override, or remove it."),
    "pick_finds_nothing": Rule(
        "error",
        "The 'follow' never makes its call.",
        "Correct the 'pick'; `scorecard show` prints what a tool returns.",
    ),
    "enum_without_values": Rule(
        "warning", "The model gets no values there to choose from.", "Correct the 'enum', or give the task a mock."
    ),
    "old_name_in_text": Rule(
        "warning",
        "A model that follows the text calls a tool that it does not have.",
        "Reword it in the overrides, with '$instructions' or that tool's 'description'.",
    ),
    "task_misfit": Rule("error", "A sweep refuses to start.", "Correct the task."),
    "unknown_argument": Rule(
        "error", "No model can know to send it.", "Correct the task, or add the argument to the tool."
    ),
    "impossible_value": Rule(
        "error",
        "A call that meets the expectation is invalid, so every model fails.",
        "Expect a value that the schema allows.",
    ),
    "keyword_in_no_mock": Rule(
        "error",
        "A keyword counts only if a tool returned it, so every model fails.",
        "Put it in a mock, or correct it.",
    ),
    "reference_fails": Rule(
        "error", "Nothing shows that the task can be passed.", "Correct the reference, the mocks or the expectations."
    ),
    "results_overflow": Rule(
        "warning",
        "A model that makes the right calls runs out of window.",
        "Give the tool `result: {max_chars: N}` in the overrides, run `scorecard trim`, or enlarge the window.",
    ),
    "echo_passes": Rule(
        "warning", "A model can pass without using a tool.", "Add a goal keyword that only a new tool result holds."
    ),
    "reference_skipped": Rule(
        "warning",
        "Nothing shows that the task can be passed.",
        "Give the task 'mocks', or a running server with a 'fixture'.",
    ),
    "missing_mock": Rule("warning", "The right call gets an error for its result.", "Add the tool to 'mocks'."),
    "keyword_given_away": Rule(
        "warning",
        "A model can repeat it without having understood a result.",
        "Ask for a fact that only a result holds, such as a name or an id.",
    ),
    "prompt_names_tool": Rule(
        "warning", "The task measures copying, not choosing.", "Ask for the outcome, in a user's words."
    ),
    "unreviewed_task": Rule(
        "warning",
        "A recorded call need not be a right one, so the score may reward a mistake.",
        "Read the task, correct what it expects, and remove its tag 'unreviewed'.",
    ),
    "untested_tool": Rule("warning", "The scores say nothing about it.", "Write a task, or run `scorecard draft`."),
    "unasserted_argument": Rule(
        "warning", "Any valid value passes, also a wrong one.", "Add it to 'expect_args' or 'expect_args_contains'."
    ),
    "no_tasks": Rule("info", "There is nothing to measure yet.", "Write some, or run `scorecard draft`."),
}


@dataclass(frozen=True, slots=True)
class Defect:
    code: str
    fact: str  # a sentence with what was measured
    server: str | None = None
    tool: str | None = None  # as listed
    task: str | None = None
    place: Place | None = None
    skill: str | None = None

    @property
    def rule(self) -> Rule:
        return RULES[self.code]

    @property
    def subject(self) -> str:
        return self.task or self.skill or "/".join(filter(None, (self.server, self.tool))) or str(self.place)
