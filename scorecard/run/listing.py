"""Listing servers for commands that go on without those that cannot be reached."""

from collections.abc import Sequence

from scorecard.errors import BadInput
from scorecard.records.project import Project
from scorecard.records.registry import Listing
from scorecard.run.launch import list_servers, resolve
from scorecard.secrets import Secrets


async def try_listing(project: Project, names: Sequence[str], secrets: Secrets) -> dict[str, Listing]:
    """Like `list_servers`, but a server that lacks a variable gives a Listing with an `error` too."""
    unready = {}
    for name in names:
        try:
            resolve(project, name, secrets)
        except BadInput as error:
            unready[name] = Listing(error=error.message)
    listings = unready | await list_servers(project, [name for name in names if name not in unready], secrets)
    return {name: listings[name] for name in names}
