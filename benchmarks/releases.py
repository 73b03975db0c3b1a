"""Earlier releases of the package, taken from the git history, to run beside the present one."""

import subprocess
import sys
import tarfile
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

ROOT = Path(__file__).parents[1]
COMMITS = {"0.1.0": "f8e1eb6", "0.2.0": "9afcb27"}


@cache
def _unpacked(version: str, name: str) -> TemporaryDirectory:
    """A folder that holds the release under this name, until the process ends."""
    command = ["git", "archive", f"--prefix={name}/", f"{COMMITS[version]}:sklearn_brnn"]
    folder = TemporaryDirectory()
    with tarfile.open(fileobj=BytesIO(subprocess.check_output(command, cwd=ROOT))) as archive:
        archive.extractall(folder.name, filter="data")
    return folder


@cache
def package(version: str | None, module: str = "") -> ModuleType:
    """A release, or one of its modules, such as ".design". None gives the present code."""
    name = "sklearn_brnn"
    if version:
        name += "_" + version.replace(".", "_")
        sys.path.append(_unpacked(version, name).name)
    return import_module(name + module)
