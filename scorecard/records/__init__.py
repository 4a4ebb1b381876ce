"""The values that every stage shares: tasks, models, registries and trials."""
