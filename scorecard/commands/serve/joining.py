"""What `all` answers where one server would have answered for itself."""

from collections.abc import Sequence
from importlib import metadata

from scorecard.jsontext import dig, list_at, mapping_at
from scorecard.servers.wire import Json

# The stateless revisions want these fields in a result that a client might keep.
UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_PAGE_KEYS = ("ui", "ui/resourceUri", "openai/outputTemplate")  # in `_meta`, each of which names a ui:// resource
_INFO = {"name": "scorecard", "version": metadata.version("tool-scorecard")}


def initialized(results: Sequence[Json]) -> Json:
    """Revisions are dates, and a client that speaks the oldest one can talk to every server."""
    version = min((str(result["protocolVersion"]) for result in results if "protocolVersion" in result), default="")
    capabilities = {"tools": {"listChanged": True}, "logging": {}}
    return {"protocolVersion": version, "capabilities": capabilities, "serverInfo": _INFO} | _instructions(results)


def discovered(results: Sequence[Json]) -> Json:
    offers = [list_at(result, "supportedVersions") for result in results]
    versions = [version for version in offers[0] if all(version in offer for offer in offers)]
    about = {"_meta": {"io.modelcontextprotocol/serverInfo": _INFO}}
    capabilities = {"tools": {"listChanged": True}}
    return UNCACHED | {"supportedVersions": versions, "capabilities": capabilities} | about | _instructions(results)


def why_unusable(tool: Json) -> str | None:
    """Joined servers have neither tasks nor resources, and some tools cannot do without one of those."""
    if dig(tool, "execution", "taskSupport") == "required":
        return "runs only as a task"
    audience = dig(tool, "_meta", "ui", "visibility")
    return "is only for the server's own pages" if isinstance(audience, list) and "model" not in audience else None


def as_plain_tool(tool: Json) -> Json:
    """The tool without its offer to run as a task, or to show a page that the client could not read."""
    plain = {key: value for key, value in tool.items() if key not in ("execution", "_meta")}
    meta = {key: value for key, value in mapping_at(tool, "_meta").items() if key not in _PAGE_KEYS}
    return plain | ({"_meta": meta} if meta else {})


def _instructions(results: Sequence[Json]) -> Json:
    texts = [text for result in results if isinstance(text := result.get("instructions"), str) and text.strip()]
    return {"instructions": "\n\n".join(texts)} if texts else {}
