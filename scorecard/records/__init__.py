"""The values that every stage shares: tasks, models, registries and trials."""

from scorecard.records.check import Attempt, Check, Evidence, Miss
from scorecard.records.engine import Engine
from scorecard.records.model import Model
from scorecard.records.project import Project
from scorecard.records.question import Question
from scorecard.records.registry import ALL, Listing, Registry, Tool
from scorecard.records.settings import Server, Settings
from scorecard.records.task import Task
from scorecard.records.transcript import Call, Fault, Message, Result, Transcript, Turn
from scorecard.records.trial import Opinion, Trial

__all__ = [
    "ALL",
    "Attempt",
    "Call",
    "Check",
    "Engine",
    "Evidence",
    "Fault",
    "Listing",
    "Message",
    "Miss",
    "Model",
    "Opinion",
    "Project",
    "Question",
    "Registry",
    "Result",
    "Server",
    "Settings",
    "Task",
    "Tool",
    "Transcript",
    "Trial",
    "Turn",
]
