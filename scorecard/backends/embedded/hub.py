"""Turns a Hugging Face repository into a GGUF file on this machine."""

import io
import json
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import HfApi, hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from tqdm import tqdm  # type: ignore[import-untyped]

from scorecard.atomic import replacing
from scorecard.backends.embedded.convert import check_architecture, check_tokenizer, convert
from scorecard.backends.embedded.weights import parts
from scorecard.cache import cache_folder, recall, remember
from scorecard.errors import FaultError

Say = Callable[[str], None]
PROGRESS_INTERVAL = 5  # seconds


def fetch(repository: str, pattern: str | None, say: Say, quantization: str | None = None) -> Path:
    """The model's first GGUF file. Once the file is on this machine, the network is never asked again."""
    key = ("weights", repository, pattern, *([quantization] if quantization else []))
    known = recall(*key)
    if known and all(Path(part).is_file() for part in parts(known)):
        return Path(known)
    revision, names = _list_files(repository)
    download = partial(_download, repository, revision, say)
    if pattern or not any(map(_is_checkpoint, names)):
        if quantization:
            raise FaultError(f"'{repository}' has no safetensors to convert. Replace 'quantization' with a 'file'.")
        gguf, *_ = [download(name) for name in choose_gguf(repository, names, pattern)]
    else:
        gguf = _convert_once(repository, revision, names, download, say, quantization or "Q8_0")
    remember(str(gguf.absolute()), *key)
    return gguf


def choose_gguf(repository: str, names: list[str], pattern: str | None) -> list[str]:
    """The files of the one model that `pattern` selects."""
    ggufs = [name for name in names if name.lower().endswith(".gguf") and "mmproj" not in name.lower()]
    if not ggufs:
        remedy = "Remove 'file', or name" if pattern else "It has no safetensors to convert either. Name"
        raise FaultError(f"'{repository}' holds no GGUF file. {remedy} a GGUF repository in 'hub'.")
    wanted = (pattern or "*").lower()
    matching = [name for name in ggufs if any(fnmatchcase(form.lower(), wanted) for form in (name, Path(name).name))]
    models = sorted({parts(name)[0] for name in ([pattern] if pattern in ggufs else matching)})
    if len(models) == 1:
        return parts(models[0])
    problem = "several GGUF files" if models else "no GGUF file"
    choices = models or sorted({parts(name)[0] for name in ggufs})
    raise FaultError(
        f"'{repository}' holds {problem}{f' matching {pattern!r}' if pattern else ''}. "
        f"Set 'file' to one of: {', '.join(choices[:30])}{', ...' if len(choices) > 30 else ''}."
    )


def _is_checkpoint(name: str) -> bool:
    return fnmatchcase(name, "model*.safetensors") and "/" not in name


def _list_files(repository: str) -> tuple[str, list[str]]:
    try:
        listing = HfApi().model_info(repository, timeout=30)
        return listing.sha or "main", [file.rfilename for file in listing.siblings or ()]
    except Exception as error:  # The library lets through the errors of whichever HTTP client it uses.
        try:
            folder = Path(snapshot_download(repository, local_files_only=True, allow_patterns=[]))
        except Exception:
            raise _explain(repository, error) from error
        return folder.name, [file.relative_to(folder).as_posix() for file in folder.rglob("*")]


def _download(repository: str, revision: str, say: Say, name: str) -> Path:
    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=True)
            self.due = 0.0

        def update(self, n: float = 1) -> None:
            self.n += n
            if (self.total or 0) > 10e6 and time.monotonic() >= self.due:
                self.due = time.monotonic() + PROGRESS_INTERVAL
                say(f"Downloading {repository}/{name}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    try:
        return Path(hf_hub_download(repository, name, revision=revision, tqdm_class=Progress))
    except Exception as error:
        raise _explain(repository, error) from error


def _explain(repository: str, error: Exception) -> FaultError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, GatedRepoError):
        return FaultError(f"'{repository}' is gated. Accept its terms on huggingface.co and set HF_TOKEN.")
    if isinstance(error, RepositoryNotFoundError | HFValidationError) or status in (401, 403, 404):
        return FaultError(
            f"Hugging Face offers no repository '{repository}'. Write 'hub' as owner/name, "
            "and set HF_TOKEN if it is private."
        )
    # The error's own text may hold a signed URL.
    cause = getattr(error, "strerror", None) or (f"HTTP {status}" if status else type(error).__name__)
    return FaultError(
        f"'{repository}' could not be downloaded ({cause}). Check the network and the free disk space, "
        "or give a GGUF file in 'path'."
    )


def _convert_once(
    repository: str, revision: str, names: list[str], download: Callable[[str], Path], say: Say, quantization: str
) -> Path:
    target = cache_folder() / "models" / repository / revision / f"{Path(repository).name}-{quantization}.gguf"
    if target.is_file():
        return target

    def read(name: str) -> Any:
        return json.loads(download(name).read_bytes()) if name in names else {}

    # A model that cannot be converted is refused before the large download.
    config = read("config.json")
    check_architecture(repository, config)
    tokenizer = read("tokenizer.json")
    check_tokenizer(repository, tokenizer)

    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Waiting for another sweep that is preparing {repository}")
        lock.acquire()
    try:
        if not target.is_file():
            shards = [download(name) for name in sorted(filter(_is_checkpoint, names))]
            with replacing(target, target.with_suffix(".partial")) as draft:
                template = read("tokenizer_config.json").get("chat_template")
                if "chat_template.jinja" in names:
                    template = download("chat_template.jinja").read_text(encoding="utf-8")
                for share in convert(config, tokenizer, template, shards, draft, quantization):
                    say(f"Converting {repository} to GGUF: {share:.0%}")
    finally:
        lock.release()
    return target
