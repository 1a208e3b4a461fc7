"""The light-curve files in a folder, and which star each is of, without reading them whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from exoveil_core.curves import header
from exoveil_core.curves.formats.detection import parse, parse_beginning
from exoveil_core.curves.identity import Identity, same_stars
from exoveil_core.curves.refusals import refusing_by_name
from exoveil_core.errors import InputError

SUFFIXES = ("fits", "fit", "csv", "tsv", "txt", "dat", "lc", "tbl", "ecsv", "npy", "npz", "gz")


@dataclass(frozen=True)
class StarFiles:
    star: str | None  # None for a file that gives no catalogue number, or cannot be read
    paths: tuple[Path, ...]


def files_at(path: Path) -> list[Path]:
    """A folder's files and its subfolders', but for hidden ones; or else the path itself."""
    if not os.path.isdir(path):  # noqa: PTH112  (pathlib raises on a name that is too long)
        return [path]
    if not (files := sorted(_walk(path))):
        raise InputError(f"The folder {path} holds no light-curve files.")
    return files


def group_by_star(files: Iterable[Path]) -> list[StarFiles]:
    """A bad file makes a group of its own, and reading it then says what is wrong."""
    paths = list(files)
    identities = [_identify(path) for path in paths]
    return [
        StarFiles(
            min(identities[index].star or "" for index in group) or None,
            tuple(paths[index] for index in group),
        )
        for group in same_stars(identities)
    ]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            wanted = not name.startswith(".") and name.rpartition(".")[2].lower() in SUFFIXES
            if wanted and (file := Path(parent, name)).is_file():
                yield file


def _identify(path: Path) -> Identity:
    for parser in (parse_beginning, parse):
        with suppress(InputError), refusing_by_name(path.name):
            table = parser(path)
            # A FITS file's name counts only after its table's header and columns.
            star = header.catalogue_id(table, path.name if table.columns else "")
            if star or table.columns:
                return Identity(star, header.stellar_parameters(table.header))
    return Identity()
