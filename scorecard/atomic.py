"""Replaces a file so that a reader, or a crash, leaves either all of the old content or all of the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path, draft: Path | None = None) -> Iterator[Path]:
    """Yields a draft to write to. The draft becomes `target` if the block succeeds, and is removed otherwise."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft or target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes) -> None:
    """Leaves a file alone if it already holds `content`, with whichever line ends git gave it on checkout."""
    if path.exists() and not path.is_file():  # A device such as /dev/stdout cannot be replaced.
        path.write_bytes(content)
    elif not path.exists() or path.read_bytes().replace(b"\r\n", b"\n") != content.replace(b"\r\n", b"\n"):
        try:
            with replacing(path.resolve()) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
