"""Rules that find design defects in tools, and flaws in tasks, with no model."""
