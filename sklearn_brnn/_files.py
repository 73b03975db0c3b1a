"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4


def write_whole(path: str | os.PathLike[str], write: Callable[[BinaryIO], object]) -> None:
    """A pipe or a device is written to, not replaced. An error names `path`, not a draft."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            write(buffer := BytesIO())
            Path(path).write_bytes(buffer.getbuffer())
        else:
            _replace_file(Path(path).resolve(), write)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace_file(target: Path, write: Callable[[BinaryIO], object]) -> None:
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # The new name lasts once its folder is synced. Windows has no way to.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
