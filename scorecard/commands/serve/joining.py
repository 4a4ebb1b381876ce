"""What `all` answers where one server would have answered for itself."""

from collections.abc import Sequence
from importlib import metadata

from scorecard.jsontext import list_at
from scorecard.servers.wire import Json

# The stateless revisions want these fields in a result that a client might keep.
UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_INFO = {"name": "scorecard", "version": metadata.version("tool-scorecard")}


def initialized(results: Sequence[Json]) -> Json:
    """Revisions are dates, and a client that speaks the oldest one can talk to every server."""
    version = min(str(result.get("protocolVersion")) for result in results)
    capabilities = {"tools": {"listChanged": True}, "logging": {}}
    return {"protocolVersion": version, "capabilities": capabilities, "serverInfo": _INFO} | _instructions(results)


def discovered(results: Sequence[Json]) -> Json:
    offers = [list_at(result, "supportedVersions") for result in results]
    versions = [version for version in offers[0] if all(version in offer for offer in offers)]
    about = {"_meta": {"io.modelcontextprotocol/serverInfo": _INFO}}
    return UNCACHED | {"supportedVersions": versions, "capabilities": {"tools": {}}} | about | _instructions(results)


def _instructions(results: Sequence[Json]) -> Json:
    texts = [text for result in results if isinstance(text := result.get("instructions"), str) and text.strip()]
    return {"instructions": "\n\n".join(texts)} if texts else {}
