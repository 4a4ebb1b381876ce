"""Opens endpoints so that no machine holds two of the sweep's models at once."""

import os
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import httpx

from scorecard.backends import embedded
from scorecard.backends.chat import Endpoint
from scorecard.backends.engines import inspect_engine, unload
from scorecard.backends.retry import Retries
from scorecard.errors import BadInput, FaultError, Place
from scorecard.plan.request import GREETING, for_one_token, request
from scorecard.records import Engine, Model
from scorecard.secrets import Secrets

OLLAMA = "http://127.0.0.1:11434/v1"
_THIS_MACHINE = {"", "localhost", "::1", "0.0.0.0", "host.docker.internal"}


@cache
def _tls(*, trust_env: bool) -> ssl.SSLContext:
    """All clients share one context, because loading the certificates takes longer than ten requests."""
    return httpx.create_ssl_context(trust_env=trust_env)


@dataclass(frozen=True)
class Address:
    """Where a model is served. The URL is empty for the embedded engine."""

    url: str = field(default="", repr=False)
    key: str | None = field(default=None, repr=False)

    @property
    def machine(self) -> str:
        host = httpx.URL(self.url).host
        return "localhost" if host in _THIS_MACHINE or host.startswith("127.") else host

    def client(self) -> httpx.AsyncClient:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        return httpx.AsyncClient(
            headers=headers | ({"Authorization": f"Bearer {self.key}"} if self.key else {}),
            timeout=httpx.Timeout(None, connect=10),  # Each reply has a deadline of its own.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=_tls(trust_env=self.machine != "localhost"),
            trust_env=self.machine != "localhost",  # A proxy cannot reach this machine's engine.
        )


def find_address(model: Model, own_url: str | None, flag: str | None, secrets: Secrets, place: Place | None) -> Address:
    """`own_url` is the model's expanded `base_url`. $OPENAI_API_KEY goes only to the shared endpoint."""
    if model.local:
        return Address()
    shared = (flag or os.environ.get("OPENAI_BASE_URL") or "").strip().rstrip("/")
    url = (own_url or shared or OLLAMA).strip().rstrip("/")
    try:
        usable = httpx.URL(url).scheme in ("http", "https") and bool(httpx.URL(url).host)
        secrets.add_url(url)
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        message = f"the base URL for '{model.tag}' is not a web address. Write it like {OLLAMA}."
        raise BadInput(message, place if own_url else None)
    variable = model.api_key_env or ("OPENAI_API_KEY" if url == shared else "")
    key = os.environ.get(variable, "").strip()
    if model.api_key_env and not key:
        named = variable if variable.isidentifier() and variable.isupper() else "that 'api_key_env' names"
        raise BadInput(f"the variable {named} is not set. Export the key of '{model.tag}' in it.", place)
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"the key in {variable} holds a character that no header can carry. Copy it again.", place)
    secrets.add(key, f"${{{variable}}}")
    return Address(url, key or None)


class Machines:
    def __init__(
        self, root: Path, addresses: Mapping[str, Address], secrets: Secrets, say: Callable[[str], None]
    ) -> None:
        self.addresses = addresses
        self._root = root
        self._secrets = secrets
        self._say = say
        self._resident: dict[str, tuple[Address, str, Engine]] = {}  # by machine: the model used there last
        self._keeper: AsyncExitStack | None = None
        self._kept: dict[str, embedded.Served] = {}  # by tag: the embedded engine that is still running

    def keeping_engines(self) -> Self:
        """An embedded engine now outlives `open`, with its prompt cache, until its room is needed or until `aclose`."""
        self._keeper = AsyncExitStack()
        return self

    async def aclose(self) -> None:
        self._kept.clear()
        if self._keeper:
            await self._keeper.aclose()

    async def digest(self, model: Model) -> str | None:
        """The model's digest, found without loading it."""
        if model.local:
            return embedded.digest(model.local, self._root)
        return (await self._inspect(model)).digest

    async def window(self, model: Model, *, load: bool) -> int | None:
        """The window of a model that an endpoint serves. Loading the model costs a request for one token."""
        engine = await self._inspect(model)
        if engine.window or not (load and engine.loads_on_demand):
            return engine.window
        async with self.open(model) as endpoint:
            with suppress(FaultError):
                await endpoint.reply(for_one_token(request(model, GREETING)), Retries(model))
            return endpoint.engine.window

    async def _inspect(self, model: Model) -> Engine:
        address = self.addresses[model.tag]
        async with address.client() as http:
            return await inspect_engine(http, address.url, model.id)

    @asynccontextmanager
    async def open(self, model: Model, concurrency: int | None = None) -> AsyncIterator[Endpoint]:
        """Unloads the machine's previous model first. The last model stays loaded, so its prompt cache stays warm."""
        address = self.addresses[model.tag]
        await self._make_room(address, model.id)
        if address.machine == "localhost" and model.tag not in self._kept:
            await self.aclose()
        async with AsyncExitStack() as stack:
            if model.local:
                served = self._kept.get(model.tag) or await (self._keeper or stack).enter_async_context(
                    embedded.serve(model.local, self._root, self._say, model.timeout, concurrency or model.concurrency)
                )
                self._kept = {model.tag: served} if self._keeper else {}
                endpoint = Endpoint(model, address.client, served.url, served.engine, self._secrets, served.slots)
            else:
                engine = await self._inspect(model)
                self._resident[address.machine] = address, model.id, engine
                endpoint = Endpoint(model, address.client, address.url, engine, self._secrets)
            yield await stack.enter_async_context(aclosing(endpoint))

    async def _make_room(self, address: Address, model_id: str) -> None:
        resident = self._resident.pop(address.machine, None)
        if resident and (resident[0].url, resident[1]) != (address.url, model_id):
            async with resident[0].client() as http:
                if await unload(http, resident[0].url, *resident[1:]):
                    self._say(f"Unloaded {resident[1]}.")
