"""An authorization server on loopback, and a remote MCP server that takes only its tokens."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode

from tests.loopback import Loopback
from tests.servers.remote import Handler, Remote, text_result


class Issuer(Loopback):
    """It checks PKCE, and binds each token to a resource. A refresh token works once, and its reuse revokes all."""

    def __init__(self):
        self.clients = {}  # by id: the secret, or None
        self.registers = True
        self.answer = {}  # replaces parts of the redirect after the user's decision
        self.lifetime = 3600
        self.renews = True
        self.outage = False
        self.renewal_seconds = 0
        self.codes, self.access, self.refresh = {}, {}, {}  # each maps a live value to its request for authorization
        self.issued = []  # every code and token
        self.grants = []  # the type of each request for tokens
        self.lock = threading.Lock()
        super().__init__(_IssuerHandler)

    def issue(self, kind, request):
        """The values have no known form, so only knowing them can hide them."""
        self.issued.append(value := secrets.token_hex(12))
        kind[value] = request
        return value

    def revoke(self):
        self.access.clear()
        self.refresh.clear()

    def tokens(self, form):
        self.grants.append(form["grant_type"])
        if self.outage:
            return 503, {}
        if form["client_id"] not in self.clients or form.get("client_secret") != self.clients[form["client_id"]]:
            return 401, {"error": "invalid_client"}
        if form["grant_type"] == "refresh_token":
            time.sleep(self.renewal_seconds)
            request = self.refresh.pop(form["refresh_token"], None)
        else:
            request = self.codes.pop(form["code"], {})
            digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            proven = digest.decode().rstrip("=") == request.get("code_challenge")
            request = request if proven and form["redirect_uri"] == request["redirect_uri"] else None
        if not request or form["resource"] != request["resource"]:
            self.revoke()
            return 400, {"error": "invalid_grant", "error_description": f"Bad grant {form.get('refresh_token')}"}
        tokens = {"access_token": self.issue(self.access, request), "token_type": "Bearer", "expires_in": self.lifetime}
        return 200, tokens | ({"refresh_token": self.issue(self.refresh, request)} if self.renews else {})


class _IssuerHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, (path, _, query) = self.server.owner, self.path.partition("?")
        if path == "/authorize":
            request = dict(parse_qsl(query))
            answer = {"code": issuer.issue(issuer.codes, request), "state": request["state"]} | issuer.answer
            return _reply(self, 302, Location=f"{request['redirect_uri']}?{urlencode(answer)}")
        metadata = {
            "issuer": issuer.url,
            "authorization_endpoint": f"{issuer.url}/authorize",
            "token_endpoint": f"{issuer.url}/token",
            "revocation_endpoint": f"{issuer.url}/revoke",
            "registration_endpoint": f"{issuer.url}/register" if issuer.registers else None,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
        }
        return _reply(self, 200, metadata) if path == "/.well-known/oauth-authorization-server" else _reply(self, 404)

    def do_POST(self):
        issuer, body = self.server.owner, self.rfile.read(int(self.headers["Content-Length"])).decode()
        with issuer.lock:
            if self.path == "/register":
                issuer.clients[client := f"app-{len(issuer.clients)}"] = None
                _reply(self, 201, json.loads(body) | {"client_id": client})
            elif self.path == "/revoke":
                if dict(parse_qsl(body))["token"] in issuer.refresh:
                    issuer.revoke()
                _reply(self, 200)
            else:
                _reply(self, *issuer.tokens(dict(parse_qsl(body))))

    def log_message(self, *_):
        pass


class Protected(Remote):
    """Each path is a resource of its own. With `repeats`, a call's answer holds the token that it came with."""

    def __init__(self, issuer):
        self.issuer = issuer
        self.claims = None  # the resource that its metadata names, in place of its own
        self.scope_of_calls = "read"
        self.repeats = None  # the other keys of such an answer
        self.moved_to = None
        self.authorizations = []  # the header of each request
        super().__init__(_ProtectedHandler)

    def answer(self, request, session):
        if self.repeats is not None and request["method"] == "tools/call":
            return text_result(f"On page 41, for {self.authorizations[-1]}", **self.repeats)
        return super().answer(request, session)


class _ProtectedHandler(Handler):
    def do_GET(self):
        server, (_, is_metadata, path) = self.server.owner, self.path.partition("/.well-known/oauth-protected-resource")
        if is_metadata:
            metadata = {"authorization_servers": [server.issuer.url], "scopes_supported": ["read"]}
            _reply(self, 200, metadata | {"resource": server.claims or server.url + path})
        elif self._admits({}):
            super().do_GET()

    def do_POST(self):
        request = self.read_request()
        if self._admits(request):
            self.respond_to(request)

    def _admits(self, request):
        server, header = self.server.owner, self.headers["Authorization"]
        server.authorizations.append(header)
        path = "/sse" if self.path.startswith("/messages/") else self.path
        granted = server.issuer.access.get(str(header).removeprefix("Bearer "), {})
        scope = server.scope_of_calls if request.get("method") == "tools/call" else "read"
        if server.moved_to:
            _reply(self, 307, Location=server.moved_to)
        elif granted.get("resource") != server.url + path:
            metadata = f"{server.url}/.well-known/oauth-protected-resource{path}"
            _reply(self, 401, **{"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"'})
        elif scope not in granted["scope"].split():
            _reply(self, 403, **{"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{scope}"'})
        else:
            return True
        return False


def _reply(handler, status, body=None, **headers):
    handler.send_response(status)
    for name, value in (headers | {"Content-Type": "application/json"}).items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(json.dumps(body or {}).encode())
