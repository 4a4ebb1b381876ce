"""Where this copy of scorecard came from, so that the workflows can use the same commit."""

import json
import re
from importlib.metadata import distribution

PLACEHOLDER = "REPLACE-ME/scorecard@0000000000000000000000000000000000000000"
_GITHUB = re.compile(
    r"(?:git\+)?\w+://(?:[^/]*@)?(?:www\.)?github\.com(?::\d+)?/(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/archive/(?:refs/(?:heads|tags)/)?(?P<ref>[\w./-]+?)\.(?:zip|tar\.gz))?/?",
    re.IGNORECASE,
)


def action_address() -> str | None:
    """`OWNER/REPOSITORY@COMMIT`, if the package was installed from GitHub. Installers record that by PEP 610."""
    origin = json.loads(distribution("tool-scorecard").read_text("direct_url.json") or "{}")
    if not (found := _GITHUB.fullmatch(origin.get("url", ""))):
        return None
    ref = origin.get("vcs_info", {}).get("commit_id") or found["ref"]
    path = "/".join(filter(None, (found["repository"], origin.get("subdirectory", "").strip("/"))))
    return f"{path}@{ref}" if ref else None
