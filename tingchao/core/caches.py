"""Finds room for numba's compiled code and Hugging Face's models when the home folder is read-only.

Both libraries read their variables when they are imported, and umap and pynndescent follow numba's. jieba's cache is
never used.
"""

import fcntl
import os
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tingchao.errors import TingchaoError

_PREFIX = "tingchao-cache-"


def place_caches() -> None:
    """Raises TingchaoError if no folder at all can be written."""
    usual = _folder("XDG_CACHE_HOME", Path("~/.cache"))
    if not _is_writable(
        _folder("NUMBA_CACHE_DIR", (Path("~/Library/Caches") if sys.platform == "darwin" else usual) / "numba")
    ):
        os.environ["NUMBA_CACHE_DIR"] = str(_private_folder() / "numba")
    hub_home = _folder("HF_HOME", usual / "huggingface")
    if not _is_writable(_folder("HF_XET_CACHE", hub_home / "xet")):
        os.environ["HF_XET_CACHE"] = str(_private_folder() / "xet")
    if not _is_writable(models := _folder("HF_HUB_CACHE", _folder("HUGGINGFACE_HUB_CACHE", hub_home / "hub"))):
        os.environ["HF_HUB_CACHE"] = str(_with_models_of(models, _private_folder() / "hub"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _is_writable(folder: Path) -> bool:
    """Whether it can be written, or made."""
    try:
        folder = folder.expanduser().absolute()
        return os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK | os.X_OK)
    except (OSError, RuntimeError):  # a closed folder, or a user who has no home
        return False


def _with_models_of(read_only: Path, folder: Path) -> Path:
    """A model that is there already is linked, so that it is not downloaded again."""
    folder.mkdir(exist_ok=True)
    with suppress(OSError, RuntimeError):
        for model in read_only.expanduser().absolute().glob("models--*"):
            with suppress(FileExistsError):
                (folder / model.name).symlink_to(model)
    return folder


@cache
def _private_folder() -> Path:
    """numba runs what it finds here, so the name is random, and only a folder that is this user's alone is reused."""
    try:
        earlier = filter(is_private, sorted(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*")))
        folder = next(earlier, None) or Path(tempfile.mkdtemp(prefix=_PREFIX))
    except OSError:
        raise TingchaoError(
            "Neither the home folder nor a temporary one can be written. Set TMPDIR to a folder for the caches."
        ) from None
    # Held until the process ends: systemd-tmpfiles spares a locked folder, whose name another user could take next.
    with suppress(OSError):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
    return folder


def is_private(folder: Path) -> bool:
    found = folder.lstat()
    return found.st_uid == os.geteuid() and found.st_mode == stat.S_IFDIR | stat.S_IRWXU
