"""Reads `combine`: the columns that show some of the servers together."""

from scorecard.errors import BadInput, unknown
from scorecard.project.document import Document
from scorecard.records import Settings
from scorecard.records.settings import check_column_name


def with_checked_combinations(settings: Settings, document: Document) -> Settings:
    """Each combination gets its servers as `servers` spells and orders them, so reordering it makes nothing stale."""
    by_folded = {name.lower(): name for name in settings.servers}
    taken, combinations = set(by_folded), {}
    for name, written in settings.combine.items():
        place = document.place("combine", name)
        check_column_name("combination", name, place)
        if name.lower() in taken:
            raise BadInput(f"the name '{name}' is taken by a server or another combination. Rename this one.", place)
        taken.add(name.lower())
        members = set()
        for member in map(str.strip, written):
            if member.lower() not in by_folded:
                raise unknown("server", member, settings.servers, place)
            members.add(member if member in settings.servers else by_folded[member.lower()])
        if len(members) < 2:
            raise BadInput(f"'{name}' combines fewer than two servers. List them, as in [github, time].", place)
        combinations[name] = tuple(server for server in settings.servers if server in members)
    return settings.model_copy(update={"combine": combinations})
