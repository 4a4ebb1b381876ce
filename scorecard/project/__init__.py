"""Reads the user's files."""
