"""A stand-in for GitHub on loopback: one bare repository behind git's own HTTP server, and a little of the API."""

import base64
import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.loopback import Loopback

REPOSITORY = "team/servers"
TOKEN, READ_ONLY = "ghs_mayWrite0123456789", "ghs_mayRead0123456789"
BOT = {"user": {"type": "Bot"}, "author_association": "NONE"}


class GitHub(Loopback):
    def __init__(self, folder):
        self.folder = folder
        self.bare = folder / REPOSITORY
        self.bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--initial-branch=main")
        self.git("config", "uploadpack.allowReachableSHA1InWant", "true")
        self.pulls, self.comments = [], []
        self.writes = []  # the method and path of each change made through the API
        self.strays = []  # what was asked of it as a proxy, which is anything meant for another host
        self.before_push = []  # each push first runs, and uses up, one of these
        self.failures = []  # each call to the API is first answered with, and uses up, one of these statuses
        self.may_open_pulls = True
        super().__init__(_Handler)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.bare, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def branches(self):
        return dict(row.split() for row in self.git("branch", "--format=%(refname:short) %(objectname)").splitlines())

    def read(self, branch, path):
        return self.git("show", f"{branch}:{path}")

    def files(self, branch):
        return self.git("ls-tree", "-r", "--name-only", branch).splitlines()

    def open_pulls(self):
        """As on GitHub, deleting a branch closes its pull request."""
        branches = self.branches()
        for pull in self.pulls:
            if pull["head"] not in branches:
                pull["state"] = "closed"
        return [pull for pull in self.pulls if pull["state"] == "open"]

    def refuse_pushes(self, message):
        """Until it is called with None."""
        hook = self.bare / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\necho '{message}'\nexit 1\n" if message else "#!/bin/sh\n")
        hook.chmod(0o755)

    def api(self, method, path, query, body, token):
        """The status, the document, and whether a further page follows."""
        if self.failures:
            return self.failures.pop(0), {"message": "Try later"}, False
        if method == "GET":
            if path == "pulls":
                found = [pull for pull in self.open_pulls() if f"team:{pull['head']}" == query["head"]]
            else:
                found = [comment for comment in self.comments if comment["on"] == path]
            end = int(query["page"]) * int(query["per_page"])
            return 200, found[end - int(query["per_page"]) : end], end < len(found)
        if token != TOKEN:
            return 403, {"message": "Resource not accessible by integration"}, False
        if len(body["body"]) > 65536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}, False
        self.writes.append((method, path))
        if method == "PATCH":
            kind, number = re.fullmatch(r"(pulls|issues/comments)/(\d+)", path).groups()
            entry = (self.pulls if kind == "pulls" else self.comments)[int(number) - 1]
            entry.update(body)
            return 200, entry, False
        if path != "pulls":
            return 201, self.comment(int(re.fullmatch(r"issues/(\d+)/comments", path)[1]), body["body"], BOT), False
        if not self.may_open_pulls:
            return 403, {"message": "GitHub Actions is not permitted to create or approve pull requests."}, False
        if body["head"] not in self.branches() or any(pull["head"] == body["head"] for pull in self.open_pulls()):
            return 422, {"message": "Validation Failed"}, False
        return 201, self.pull(**body), False

    def pull(self, **fields):
        number = len(self.pulls) + 1
        self.pulls.append({"number": number, "state": "open", "html_url": f"{self.url}/pull/{number}", **fields})
        return self.pulls[-1]

    def comment(self, number, body, author):
        self.comments.append({"id": len(self.comments) + 1, "on": f"issues/{number}/comments", "body": body, **author})
        return self.comments[-1]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        github, url = self.server.owner, urlsplit(self.path)
        if not self.path.startswith("/"):
            github.strays.append(self.path)
            return self.send(502)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        [credential] = self.headers.get_all("Authorization", ["None none"])  # GitHub refuses two as well
        scheme, token = credential.split()
        token = base64.b64decode(token).decode().removeprefix("x-access-token:") if scheme == "Basic" else token
        if token not in (TOKEN, READ_ONLY):
            return self.send(401)
        if url.path.startswith(prefix := f"/api/repos/{REPOSITORY}/"):
            path, query = url.path.removeprefix(prefix), dict(parse_qsl(url.query))
            status, document, more = github.api(self.command, path, query, json.loads(sent or "null"), token)
            return self.send(status, json.dumps(document).encode(), [("Link", '<next>; rel="next"')] * more)
        if "git-receive-pack" in self.path and token != TOKEN:
            return self.send(403)
        if "git-receive-pack" in url.query and github.before_push:
            github.before_push.pop(0)()
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "job",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=sent, env=variables, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        return self.send(200, content, [row.split(": ", 1) for row in head.decode().splitlines()])

    do_GET = do_POST = do_PATCH = do_CONNECT = answer

    def send(self, status, content=b"", headers=()):
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", len(content))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
