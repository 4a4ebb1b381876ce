"""Real Ollama answers 200 to a prompt that it has cut, and `record` says so."""

from tests.commands.importers.logs import assistant, user
from tests.commands.record.recorder import Recorder, chat
from tests.engines import needs_ollama, ollama, real_gguf

LONG = "Rain falls on the plain. " * 50
NATIVE = "/api/chat"


@needs_ollama
def test_a_cut_prompt_is_reported_until_the_client_asks_for_a_larger_window(project, tmp_path):
    def is_cut(*messages, path="/v1/chat/completions", **keys):
        print(line := recorder.ask(chat(*messages, tools=None, max_tokens=1, **keys), path))
        print(*(problems := recorder.problems()), sep="\n")
        assert f"of {keys.get('options', {}).get('num_ctx', 256):,} tokens" in line and "failed" not in line
        return any(problem.startswith("The prompt was cut") for problem in problems)

    with ollama(tmp_path / "ollama") as engine, Recorder(project, engine.url) as recorder:
        engine.create("m", real_gguf(), num_ctx=256)

        assert not is_cut(user("Hello."))
        assert is_cut(user(LONG))
        # Ollama drops the old message, and this stream does not count tokens.
        assert is_cut(user(LONG), assistant("So it does."), user("Why?"), stream=True)
        assert is_cut(user(LONG), assistant("So it does."), user("Why?"), path=NATIVE, options={"num_predict": 1})
        roomy = {"num_predict": 1, "num_ctx": 2048}
        assert not is_cut(user(LONG), assistant("So it does."), user("Why?"), path=NATIVE, options=roomy)
