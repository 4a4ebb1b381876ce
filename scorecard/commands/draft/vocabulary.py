"""Realistic values for the kinds of argument that most servers have."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from scorecard.text import spoken

# How a request states a value, and how strictly a call has to repeat the value.
Style = Literal["exact", "choice", "name", "quote", "words", "gist", "verb", "path", "glob", "zone", "unsaid"]


@dataclass(frozen=True, slots=True)
class Kind:
    """Two values of one kind in the same call can be mistaken for each other."""

    nouns: str  # a pattern for the last words of an argument's name
    style: Style
    stock: tuple[Any, ...] = ()
    label: str | None = None  # what a person calls such a value, where the argument's name may be jargon
    synonym: str | None = None  # a value that is right whichever of the stock was asked for


def _kind(nouns: str, style: Style, stock: str, label: str | None = None, synonym: str | None = None) -> Kind:
    return Kind(nouns, style, tuple(stock.split("|")), label, synonym)


DATE = _kind("date|day|since|until|timestamp", "words", "2026-03-14|2026-01-09|2025-11-27|2026-05-02|2025-08-19")
PERSON = _kind(
    "entity|person|contact|customer|author|attendee|guest|employee|recipient|people",
    "name",
    "Priya|Tomas|Ingrid|Kwame|Lucia|Omar|Hannah|Kenji|Mara Quill|Felix Brandt|Noor Haddad|Ewan Reid",
    "name",
)
QUERY = _kind(
    "query|keyword|search term|search|topic|q",
    "words",
    "sourdough|gardening|insurance|marathon|chess|budget|photography|mortgage|camping|jazz|onboarding|recycling",
    "topic",
)
GLOB = _kind("glob|pattern", "glob", "*.csv|*.pdf|*.png|*.json|*.yaml|*.docx", "file type")
COUNT = Kind("", "exact", (5, 8, 4, 12, 7, 20, 6, 15, 9, 25))
SERIAL = Kind("id|number|num|no|index|idx", "exact", (17, 42, 108, 23, 256, 31, 64, 390, 11, 75))

# Each hint in a schema, with the kind that has the form which the hint asks for. These outrank the schema's examples.
FORMS = {
    r"\biana\b|\btime ?zone\b": _kind(
        "zone",
        "zone",
        "Asia/Tokyo|Europe/Madrid|America/Chicago|Africa/Nairobi|Australia/Sydney|Europe/Dublin|America/Lima",
    ),
    r"^date-time ": _kind("moment", "words", "2026-03-14T09:30:00Z|2026-01-09T16:00:00Z|2025-11-27T12:15:00Z"),
    r"^date |yyyy-mm-dd|iso.?8601": DATE,
    r"hh:mm": _kind("time", "exact", "14:30|16:15|18:45|13:20|21:00|17:10"),
}

# The first kind that fits wins. The last word of a gist is the word that no rewording would lose.
KINDS = (
    _kind("repo(sitory)? (path|dir)", "path", "/srv/shop|/home/ana/blog|/opt/billing|/work/atlas|/code/api", "repo"),
    _kind("repo|repository|project", "name", "storefront|billing-api|atlas|docs-site|mobile-app"),
    _kind("owner|org|organi[sz]ation", "name", "acme|northwind|bluefin-labs|tidewater"),
    _kind("branch", "exact", "develop|hotfix-login|feature/coupons|release-2.4|dark-mode|feature/search|fix-typos"),
    _kind("revision|sha|commit|commit hash", "exact", "4f2a9c1|b71e03d|9c5d2ae|e08b6f4|3ad47c9", "commit"),
    _kind("(dir|directory|folder)( path)?", "path", "/srv/reports|/home/ana/photos|/data/exports|/var/backups"),
    _kind("(media|image|photo) path", "path", "/home/ana/beach.jpg|/srv/shop/logo.png|/data/scan.png"),
    _kind("file", "path", "cart.py|README.md|config.yaml|index.html|notes.txt|report.csv|login.ts"),
    _kind("path", "path", "/srv/reports/march.csv|/home/ana/todo.txt|/data/config.json|/work/plan.md"),
    _kind("url|uri|link|website", "path", "https://example.com/pricing|https://example.org/blog|https://example.net"),
    _kind("email|email address", "name", "priya@example.com|tomas@example.org|ingrid@example.net"),
    _kind("host|machine", "name", "web-01|db-02|mail-03|build-07|vpn-04", "machine"),
    _kind("namespace|environment", "exact", "staging|payments|monitoring|sandbox"),
    _kind("user|login|assignee|reviewer", "name", "pnair|tomasz-k|ingrid88|kwame-o"),
    _kind("city|town|location|place", "words", "Bergen|Turin|Quito|Osaka|Porto|Denver|Accra|Perth"),
    _kind("country", "words", "Norway|Chile|Kenya|Japan|Portugal"),
    _kind("entity type", "name", "colleague|customer|friend|supplier|client|cousin", "is a", "person"),
    _kind("relation(ship)?( type)?", "verb", "mentors|manages|coaches|employs|tutors|reports to|supervises"),
    _kind(
        "(observation|fact|memory)( content)?",
        "gist",
        "is allergic to peanuts|plays the cello|lives in Lisbon|speaks Swedish|drives a Volvo|is a vegetarian"
        "|works at Siemens|keeps a parrot|drinks only decaf|runs marathons",
        "fact",
    ),
    _kind("title|subject", "quote", "Spring launch plan|Login page is slow|Third quarter review|Broken footer link"),
    _kind("message", "quote", "Fix cart total|Update the changelog|Tidy the imports|Bump the version|Speed up login"),
    _kind("body|comment|text|note|content", "quote", "Looks good to me|Moved to Friday|Needs a second look"),
    _kind("label|tag", "name", "urgent|backend|design|security|docs"),
    _kind("id", "exact", "a41f7|c903e|7be52|d16a8|52c0b"),
    DATE,
    PERSON,
    QUERY,
)

# An argument with such a name says nothing about its kind, so its surroundings have to.
VAGUE = re.compile(r"name|id|type|value|target|source|from|to|destination|base|head|content|contain")


def singular(identifier: str) -> str:
    """The words of an identifier, each in the singular: `entityNames` gives "entity name"."""
    words = re.sub(r"\b(host|user|file)name", r"\1 name", spoken(identifier))
    return re.sub(r"(?<=[^\Wsui])s\b", "", re.sub(r"(?<=ch|sh)es\b", "", re.sub(r"ies\b", "y", words)))


def noun_of(name: str) -> str:
    """What an argument holds: `hostname`, `host_names` and `host` all give "host"."""
    return singular(name).removesuffix(" name")


def kind_of(noun: str) -> Kind | None:
    return next((kind for kind in KINDS if re.search(rf"\b({kind.nouns})$", noun)), None)


def first_noun(text: str) -> str:
    """The first words of a text that name a kind, or an empty text."""
    found = re.search(rf"\b({'|'.join(kind.nouns for kind in KINDS)})\b", singular(text))
    return found[0] if found else ""
