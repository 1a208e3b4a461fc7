"""What a survey is asked to search: folders, tables of curves and stars' names."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from exoveil_core import InputError
from exoveil_core.archive import Selection
from exoveil_core.archive.names import is_star_name, tidy
from exoveil_core.curves.choices import Choices

MOST_NAMES = 200_000
LARGEST_LIST_BYTES = 50 * 2**20
CATALOGUE_COLUMN = re.compile(r"(tic|kic|epic|kep)(?:ler)?[ _-]?(?:id|number)?", re.I)
NAME_COLUMN = re.compile(r"(?:star|target|object|host)?[ _-]?(?:name|id|identifier)?s?", re.I)

CHECKS: dict[str, Callable[..., object]] = {"choices": Choices, "selection": Selection.of}


@dataclass(frozen=True)
class Sources:
    paths: Sequence[str] = ()  # absolute
    names: Sequence[str] = ()
    choices: dict[str, Any] = field(default_factory=dict)  # the arguments of `Choices`
    selection: dict[str, Any] = field(default_factory=dict)  # and of `Selection.of`
    timeout: float = 60  # seconds to wait for the archive

    @classmethod
    def of(cls, paths: Iterable[Path] = (), names: Iterable[str] = (), **options: Any) -> "Sources":
        """A file that lists stars' names is taken as that."""
        files, stars = set(), list(names)
        for path in (Path(os.path.expanduser(path)) for path in paths):  # noqa: PTH111  (no raise)
            if not os.path.lexists(path):
                raise InputError(f"There is no such file or folder: {path}.")
            if listed := _names_listed_in(path):
                stars += listed
            else:
                files.add(str(path.resolve()))
        if not files and not stars:
            raise InputError("Give a folder of light curves, a Parquet table, or stars' names.")
        if len(stars) > MOST_NAMES:
            raise InputError(f"A survey takes up to {MOST_NAMES:,} names, not {len(stars):,}.")
        for kind, check in CHECKS.items():
            options[kind] = {name: value for name, value in options.get(kind, {}).items() if value}
            check(**options[kind])  # now, and not once for every star
        return cls(sorted(files), list(dict.fromkeys(map(_spelt, stars))), **options)

    @property
    def hash(self) -> str:
        what = self.paths, self.names, self.choices, self.selection
        return sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()

    @property
    def title(self) -> str:
        parts = [*(Path(path).name or path for path in self.paths), *self.names]
        return ", ".join(parts[:2]) + (f" and {len(parts) - 2:,} more" if len(parts) > 2 else "")


def read_names(path: Path) -> list[str]:
    try:
        if path.stat().st_size > LARGEST_LIST_BYTES:
            raise InputError(f"A list of names may be up to {LARGEST_LIST_BYTES >> 20} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return parse_names(content.decode(encoding, errors="replace"))


def parse_names(text: str) -> list[str]:
    """Names on lines or between commas, or a table's column of them.

    Under a header such as "TIC ID", bare numbers will do.
    """
    lines = (re.sub("[;\t|]", ",", line) for line in text.splitlines() if line.strip()[:1] != "#")
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError("That is not a list of names.") from error
    for start, header in enumerate(rows[:10], start=1):
        for pattern in (CATALOGUE_COLUMN, NAME_COLUMN):
            for column, cell in enumerate(header):
                if cell and (found := pattern.fullmatch(cell)):
                    prefix = "".join(found.groups()).upper().replace("KEP", "KIC")
                    cells = ("".join(row[column : column + 1]) for row in rows[start:])
                    return [f"{prefix} {c}".strip() if c.isdecimal() else c for c in cells if c]
    filled = (list(filter(None, row)) for row in rows)
    return [name for row in filled for name in (row if all(map(is_star_name, row)) else row[:1])]


def _spelt(name: str) -> str:
    """So that a star is searched once. Fetching a bad name will record what is wrong with it."""
    with suppress(InputError):
        return tidy(name)
    return name


def _names_listed_in(path: Path) -> list[str]:
    """A light curve may have a column of names too, but then they are all the same."""
    if path.suffix.lower() not in (".txt", ".csv", ".tsv", ".lst", ".list", ""):
        return []
    try:
        names = read_names(path)
    except InputError:
        return []
    return names if 2 * len(set(filter(is_star_name, names))) > len(names) else []
