"""What is written for users reads back as the same value."""

import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from scorecard.project.document import read_yaml
from scorecard.project.write import inline_yaml
from tests.projects import tool

TEXTS = st.text("aeYN-.:#'\"\\ \n\t,{0\x00\x7f\x85\xa0\u2028\ufeffé😀", max_size=5) | st.sampled_from(
    ["null", "No", "1e3"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=10,
)


@pytest.mark.slow
@settings(max_examples=150)
@given(VALUES)
@example({"k" * 2000: [1e20, -1e-7, "--flag", "-x"]})
def test_any_value_reads_back_under_both_versions_of_yaml(tmp_path_factory, value):
    (path := tmp_path_factory.getbasetemp() / "value.yaml").write_text(f"key: {inline_yaml(value)}\n", encoding="utf-8")

    for read in read_yaml(path).value, yaml.safe_load(path.read_bytes()):
        assert json.dumps(read["key"]) == json.dumps(value)


def test_a_number_keeps_its_spelling_in_overrides_that_are_written_again(project):
    project.servers({"overrides": "overrides.yaml"}, s=[tool("install", version="string")])
    project.write("overrides.yaml", "s: {install: {arguments: {version: {enum: [1.10, 007], default: 1.10}}}}")
    project.write("scenarios/s/tasks.yaml", [{"id": "get", "prompt": "Install it.", "expect_tool": "install"}])

    project.run("trim", "--tokens", 1000, "--out", "again.yaml")

    assert "enum: [1.10, 007]" in project.read("again.yaml")
