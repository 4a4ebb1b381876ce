"""Ollama's own API, beside a scripted model."""


def as_ollama(model, digests, window=4096):
    """Serves Ollama's own API beside the scripted chat, and returns the log of models used and unloaded."""
    log, loaded, script = [], set(), model.script

    def chat(body):
        log.append(body["model"])
        loaded.add(body["model"])
        return script(body) if callable(script) else script

    def native_chat(body):
        if body["messages"]:
            return {"done": True}
        log.append(f"unload {body['model']}")
        loaded.discard(body["model"])
        return {"done": True}

    def entries(names):
        facts = {"context_length": window, "size": 2 * 10**9}
        return {"models": [{"name": name, "model": name, "digest": digests[name], **facts} for name in names]}

    model.script = chat
    model.routes = {
        "/api/version": {"version": "0.24.0"},
        "/api/tags": lambda _: entries(digests),
        "/api/ps": lambda _: entries(loaded),
        "/api/chat": native_chat,
    }
    return log
