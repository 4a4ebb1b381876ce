"""What a `local` entry stands for, worked out with no network and no engine."""

from pathlib import Path
from typing import Any

from scorecard.backends.embedded.weights import hash_weights
from scorecard.errors import BadInput, suggest
from scorecard.records.model import Local

TEMPLATES = Path(__file__).with_name("templates")


def identity(local: Local, root: Path) -> dict[str, Any]:
    """The settings in `local` that can change a reply, spelt the same on every machine."""
    return {
        "hub": local.hub,
        "file": local.file,
        "path": local.path,
        "template": read_template(local, root),
        "context": local.context,
        **({"quantization": local.quantization} if local.quantization not in (None, "Q8_0") else {}),
    }


def digest(local: Local, root: Path) -> str | None:
    """A hash of the weights at `path`. None when they are absent, or come from a repository."""
    try:
        return hash_weights(locate(local.path, root)) if local.path else None
    except OSError:
        return None


def locate(written: str, root: Path) -> Path:
    home = Path(written).expanduser() if written.startswith("~/") else written
    return (root / home).absolute()


def read_template(local: Local, root: Path) -> str | None:
    """The Jinja text that `template` names. None leaves the choice to the GGUF file."""
    if local.template is None:
        return None
    built_in = {file.stem: file for file in sorted(TEMPLATES.glob("*.jinja"))}
    file = built_in.get(local.template.lower()) or locate(local.template, root)
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"The template '{local.template}' is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError):
        raise BadInput(
            f"The template '{local.template}' is neither built in nor a readable Jinja file. "
            + suggest(local.template, built_in)
        ) from None
