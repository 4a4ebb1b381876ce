"""Design defects in tools, and flaws in tasks, found with no model."""

from scorecard.lint.findings import RULES, Finding
from scorecard.lint.prompts import names_tool

__all__ = ["RULES", "Finding", "names_tool"]
