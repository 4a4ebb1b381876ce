"""The few calls to GitHub's API that keep one pull request, and one comment, up to date."""

import time
from collections.abc import Iterator
from typing import Any

import httpx

from scorecard.errors import BadInput
from scorecard.text import shorten

ATTEMPTS = 3
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Forbidden(BadInput):
    """The token may not do this."""


class GitHub:
    def __init__(self, api: str, repository: str, token: str) -> None:
        self._owner = repository.partition("/")[0]
        self._url = f"{api}/repos/{repository}"
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}

    def pull_from(self, head: str) -> dict[str, Any] | None:
        """The open pull request of one of this repository's own branches."""
        return next(self._list("pulls", state="open", head=f"{self._owner}:{head}"), None)

    def keep_pull(self, head: str, base: str, title: str, body: str) -> str:
        """Opens the pull request or brings it up to date, and returns its address."""
        text = {"title": title, "body": body}
        if (pull := self.pull_from(head)) is None:
            pull = self._call("POST", "pulls", json={"head": head, "base": base, **text}).json()
        elif any(pull[key] != value for key, value in text.items()):
            self._call("PATCH", f"pulls/{pull['number']}", json=text)
        return str(pull["html_url"])

    def keep_comment(self, number: int, marker: str, text: str) -> None:
        """Replaces the comment that starts with `marker`. An outsider's comment with the marker is left alone."""
        body = {"body": f"{marker}\n{text}"}
        for comment in self._list(f"issues/{number}/comments"):
            ours = (comment["user"] or {}).get("type") == "Bot" or comment["author_association"] in _INSIDERS
            if ours and comment["body"].startswith(marker):
                self._call("PATCH", f"issues/comments/{comment['id']}", json=body)
                return
        self._call("POST", f"issues/{number}/comments", json=body)

    def _list(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        page, more = 1, True
        while more:
            response = self._call("GET", path, params={**query, "per_page": 100, "page": page})
            yield from response.json()
            page, more = page + 1, "next" in response.links

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Tries again after an outage. A POST is not repeated, because it may have taken effect."""
        for attempt in range(1 if method == "POST" else ATTEMPTS):
            time.sleep(attempt)
            try:
                response = httpx.request(method, f"{self._url}/{path}", headers=self._headers, timeout=60, **options)
            except httpx.HTTPError as error:
                problem = f"could not be reached ({type(error).__name__})"
                continue
            if response.is_success:
                return response
            problem = f"answered {response.status_code} to {method} {path}: {shorten(response.text, 300)}"
            if response.status_code == 403:
                raise Forbidden(f"GitHub {problem}")
            if not response.is_server_error:
                break
        raise BadInput(f"GitHub {problem}. Run the job again.")
