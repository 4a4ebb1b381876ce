"""`scorecard record`: stands between a client and an engine, and says what each chat request really held."""

import shlex
from pathlib import Path

import click
import httpx

from scorecard.backends.machines import OLLAMA, Address
from scorecard.commands import options
from scorecard.commands.console import say
from scorecard.commands.record.proxy import serve
from scorecard.commands.record.recorder import Recorder
from scorecard.commands.record.recording import Recording
from scorecard.errors import BadInput
from scorecard.servers.listening import bind
from scorecard.text import count


@click.command("record")
@click.option("--to", required=True, metavar="URL", help="The engine's address, as the client has it now.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=11435, metavar="N", help="Default: 11435. 0 takes a free port."
)
@click.option("--out", type=options.FILE, help="Add the chats to this file, for `import log`. Default: store nothing.")
def command(to: str, port: int, out: Path | None) -> None:
    """Stand between a client and its engine, and say what is wrong with each chat request.

    Point the client at the address that this prints. Every byte is passed on, until you press Ctrl-C.
    """
    engine = _engine_url(to.strip(), port)
    with bind("127.0.0.1", port, "Choose another --port.") as listener:
        recording = Recording(out) if out else None
        here = engine.copy_with(scheme="http", host="127.0.0.1", port=listener.getsockname()[1])
        say(f"Point your client at {here} in place of {engine}. Ctrl-C stops the recording.")
        try:
            serve(listener, engine, Recorder(recording).take)
        finally:
            if recording and recording.added:
                command = f"scorecard import log {shlex.quote(str(out))}"
                say(f"Added {count(recording.added, 'request')} to {out}. `{command}` turns the file into tasks.")


def _engine_url(text: str, port: int) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise BadInput(f"--to is not a web address. Write it like {OLLAMA}.")
    if url.userinfo or url.query:
        raise BadInput("--to takes no login and no query. Give them to the client, which sends them with each request.")
    if url.port == port and Address(text).machine == "localhost":
        raise BadInput(f"--to and --port are both {port}, so each request would come back here. Choose another --port.")
    return url
