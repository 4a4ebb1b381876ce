"""Trial journals and the tools lock."""
