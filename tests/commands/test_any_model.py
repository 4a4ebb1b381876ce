"""`run`, `probe` and `doctor` take a model that has no row, if --base-url says where it is."""

import pytest

ID = "hf.co/someone/new-GGUF:Q4_K_M"
COMMANDS = [["run", "--server", "weather"], ["probe", "--server", "weather"], ["doctor", "--servers", "weather"]]


def ids_sent(model):
    return {body["model"] for body in model.take()}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_an_id_is_sent_as_it_is_and_nothing_is_written(two_servers, model, command):
    before = two_servers.files()
    result = two_servers.run(*command, "--model", ID, "--base-url", model.url, input="Thanks!\n", exit=None)
    assert ID in result.output and ids_sent(model) == {ID}
    assert two_servers.files() == before


@pytest.mark.slow_but_first
@pytest.mark.parametrize("text", [None, "# None so far.\n", "[]"], ids=["absent", "empty", "an empty list"])
def test_the_project_needs_no_model_of_its_own(two_servers, model, text):
    path = two_servers.write("models.yaml", text or "")
    if text is None:
        path.unlink()
    options = "--server", "weather", "--model", ID, "--base-url", model.url

    assert two_servers.json("run", *options)["cells"][f"{ID}::weather"]["args_rate"] == 1
    assert "Added to" in two_servers.run("probe", *options, input="Thanks again!\n/save\n").stderr
    two_servers.run("run", "--server", "weather", "--base-url", model.url, exit=2)


def test_a_tag_still_means_its_row(two_servers, model):
    two_servers.write("models.yaml", [{"tag": "small", "model": "the-id"}])
    two_servers.run("run", "--server", "weather", "--model", "small", "--base-url", model.url)
    assert ids_sent(model) == {"the-id"}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_misspelt_tag_gets_its_suggestion(two_servers, model, command):
    two_servers.models("small")
    said = two_servers.run(*command, "--model", "smal", exit=2).stderr
    assert "'small'?" in said and "--base-url" in said and model.requests == []
