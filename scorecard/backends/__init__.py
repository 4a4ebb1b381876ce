"""Model endpoints: the chat stream, engine facts and the embedded engine."""
