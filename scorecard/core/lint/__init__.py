"""Design defects in tools, and flaws in tasks, found with no model."""

from scorecard.core.lint.prompts import names_tool

__all__ = ["names_tool"]
