"""The commands. A module is part of the pipeline, and a folder is a feature that can be deleted."""
