"""Offers tools to a real engine on tiny weights, to learn what it makes of their schemas."""

import asyncio
from functools import partial

import httpx

from scorecard.backends.embedded.process import serve
from scorecard.backends.embedded.source import TEMPLATES
from scorecard.records.model import Local
from tests.engines import llama_server, ollama
from tests.engines.spelling import spelling_gguf

ENGINES = ("embedded", "llama-server", "ollama")
WINDOW = 8192
# With these, llama-server only logs that it could not build its grammar as the schemas say, and goes on.
_GRAMMAR_FAILURES = ("failed to parse grammar", "conversion was incomplete")


def ask_engine(engine, folder, requests, question, template=None):
    """What `question` finds for each list of tools. Ollama does not take a `template`."""
    gguf, log = spelling_gguf(folder / "weights", "Done."), folder / "engine.log"
    if template is None:
        # The weights read a byte at a time, so the prompt has only the tools' names. A grammar still has the schemas.
        template = folder / "names.jinja"
        template.write_text((TEMPLATES / "smollm2.jinja").read_text().replace("tool | tojson", "tool.function.name"))

    def ask_all(url):
        log.touch()
        with httpx.Client(base_url=url.removesuffix("/v1"), trust_env=False, timeout=600) as http, log.open() as lines:
            return [question(partial(_post, http, tools), lines) for tools in requests]

    async def ask_embedded():
        local = Local(path=str(gguf), template=str(template), context=WINDOW, slots=1)
        async with serve(local, folder, lambda line: None) as served:
            return await asyncio.to_thread(ask_all, served.url)

    if engine == "embedded":
        return asyncio.run(ask_embedded())
    if engine == "ollama":
        with ollama(folder) as server:
            server.create("m", gguf, num_ctx=256)  # It cuts the prompt to this, after it has read the schemas.
            return ask_all(server.base_url)
    with llama_server(folder, gguf, "--chat-template-file", template, "--threads", 1, context=WINDOW) as url:
        return ask_all(url)


def verdict(post, log):
    """Asks for one token: "taken", "refused", or "degraded" if it came without the grammar that the schemas need."""
    answer, logged = post("/v1/chat/completions"), log.read()
    if not answer.is_success:
        return "refused"
    return "degraded" if any(failure in logged for failure in _GRAMMAR_FAILURES) else "taken"


def prompt(post, _log):
    """The text that llama.cpp would give the model, or None if it refuses the tools."""
    return post("/apply-template").json().get("prompt")


def _post(http, tools, path):
    messages = [{"role": "user", "content": "Hello."}]
    return http.post(path, json={"model": "m", "messages": messages, "tools": tools, "max_tokens": 1})
