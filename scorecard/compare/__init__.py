"""Two sides, task by task: who is paired with whom, what was edited, and what the differences prove."""
