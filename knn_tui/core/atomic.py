"""Writing a file or a folder whole or not at all, and the cache folder that many such go into."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from knn_tui.core.errors import DataError


@contextmanager
def drafted(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a path to write a file or a folder to. It becomes `target` if the block ends well.

    A file that is overwritten keeps its permissions. The draft lies beside the target, since on
    Windows what is made in a temporary folder keeps that folder's owner-only rights.
    """
    if not overwrite:
        refuse_existing(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".knn-tui-{secrets.token_hex(6)}")
    try:
        if overwrite and target.is_file():
            draft.touch(0o600)  # so that a private file's content is never open to others
        yield draft
        if not overwrite:
            refuse_existing(target)
        elif target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)


def refuse_existing(target: Path) -> None:
    if target.exists() or target.is_symlink():
        raise DataError(f"{target}: already exists, and is never overwritten")


def cache_folder() -> Path:
    """The user's cache folder. It tells of their data, so only they may enter it."""
    folder = platformdirs.user_cache_path("knn-tui")
    with suppress(OSError):  # whoever writes there will say so
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    return folder
