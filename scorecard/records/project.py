"""Everything that the user's files say, read and validated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place, suggest
from scorecard.records.model import Model
from scorecard.records.registry import Listing
from scorecard.records.settings import Settings
from scorecard.records.task import Task


@dataclass(frozen=True, kw_only=True)
class Project:
    config: Path
    settings: Settings
    models: tuple[Model, ...]
    tasks: tuple[Task, ...]
    saved: Mapping[str, Listing] = field(default_factory=dict)  # by server: its saved tool list
    setups: Mapping[str, str] = field(default_factory=dict)  # by server: a hash of fixture and watched files
    weights: Mapping[str, Any] = field(default_factory=dict)  # by tag: what the embedded engine would load
    server_places: Mapping[str, Place] = field(default_factory=dict)
    model_places: Mapping[str, Place] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        return self.config.parent

    @property
    def contenders(self) -> list[Model]:
        """The models of the matrix."""
        return [model for model in self.models if not model.judge_only]

    def model(self, tag: str) -> Model:
        for model in self.models:
            if model.tag == tag:
                return model
        raise BadInput(f"no model has the tag '{tag}'. {suggest(tag, (model.tag for model in self.models))}")
