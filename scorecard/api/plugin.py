"""The pytest plugin. Every pytest run loads it, so the program is imported only for the flag or the fixture."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from scorecard.errors import BadInput

if TYPE_CHECKING:
    from scorecard.api.card import Card


def pytest_addoption(parser: pytest.Parser) -> None:
    help = "Add a test for each model, column and task of scorecard.yaml, and measure those that are not stored."
    parser.getgroup("scorecard").addoption("--scorecard", action="store_true", help=help)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--scorecard"):
        suite = import_module("scorecard.api.suite").Suite(config, _find_config(config), _given_paths(config))
        config.pluginmanager.register(suite, "scorecard-suite")


@pytest.fixture(scope="session")
def scorecard(pytestconfig: pytest.Config) -> "Card":
    """The project's stored results, as `scorecard.load` returns them. With --scorecard, they are measured first."""
    try:
        card: Card = import_module("scorecard.api.card").load(_find_config(pytestconfig))
    except BadInput as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    return card


def _given_paths(config: pytest.Config) -> list[Path]:
    """The files and folders on pytest's command line."""
    return [(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args]


def _find_config(config: pytest.Config) -> Path | None:
    """The YAML file that pytest was given, or else the nearest scorecard.yaml above the tests that it was given."""
    given = _given_paths(config)
    named = (path for path in given if path.suffix.lower() in (".yaml", ".yml"))
    above = (folder / "scorecard.yaml" for path in given for folder in (path, *path.parents))
    return next((path for path in (*named, *above) if path.is_file()), None)
