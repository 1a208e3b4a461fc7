"""What each catalogue calls its signals, and what it takes them for."""

import re

import numpy as np

from exoveil_core.known.signals import Kind
from exoveil_core.sheets import Sheet

Entries = list[tuple[str, Kind]]
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
DISPOSITIONS = {
    word: kind
    for kind, words in {
        Kind.PLANET: ("confirmed", "cp", "kp"),
        Kind.CANDIDATE: ("pc", "apc"),
        Kind.BINARY: ("eb",),
        Kind.FALSE_POSITIVE: ("fp", "afp", "refuted", "rejected"),
        Kind.FALSE_ALARM: ("fa", "ntp"),
        Kind.DETECTION: ("unk", "event", "flagged"),
    }.items()
    for word in (kind.value, *words)
}


def kois(sheet: Sheet) -> Entries:
    numbers = [re.sub(r"^K0*", "KOI-", name) or "KOI" for name in _words(sheet, "kepoi_name")]
    names = _also_called(_words(sheet, "kepler_name"), numbers)
    kinds = _kinds(sheet, Kind.CANDIDATE, "koi_disposition", "koi_pdisposition")
    return _named(names, _by_flags(sheet, kinds, "koi_fpflag"))


def tces(sheet: Sheet) -> Entries:
    names = [f"TCE {number:02.0f}" for number in np.nan_to_num(sheet.numbers("tce_plnt_num"))]
    kinds = _kinds(sheet, Kind.DETECTION, "robovetter_disposition", "av_training_set")
    return _named(names, _by_flags(sheet, kinds, "robovetter"))


def tois(sheet: Sheet) -> Entries:
    numbers = _numbered("TOI-", sheet.numbers("toi"))
    kinds = _kinds(sheet, Kind.CANDIDATE, "tfopwg_disposition", "tfopwg_disp", "tess_disposition")
    return _named(_also_called(_words(sheet, "planet_name"), numbers), kinds)


def community_tois(sheet: Sheet) -> Entries:
    names = _numbered("CTOI ", sheet.numbers("ctoi"))
    return _named(names, _kinds(sheet, Kind.CANDIDATE, "tfopwg_disposition", "user_disposition"))


def planets(sheet: Sheet) -> Entries:
    return _named(_words(sheet, "pl_name"), _kinds(sheet, Kind.PLANET, "disposition"))


def binaries(sheet: Sheet) -> Entries:
    name = "Kepler EB" if "kic" in sheet.keys else "TESS EB"
    return [(name, Kind.BINARY)] * len(sheet.rows)


def published(sheet: Sheet) -> Entries:
    names = [source or "a published transit" for source in _words(sheet, "source")]
    return _named(names, _kinds(sheet, Kind.CANDIDATE, "status"))


def listed(sheet: Sheet) -> Entries:
    names = [name or "a listed transit" for name in _words(sheet, "name")]
    return _named(names, _kinds(sheet, Kind.CANDIDATE, "kind"))


def peerless(sheet: Sheet) -> Entries:
    accepted = (word.lower() == "true" for word in _words(sheet, "accept"))
    return [("Foreman-Mackey 2016", Kind.CANDIDATE if yes else Kind.DETECTION) for yes in accepted]


def _named(names: list[str], kinds: list[Kind]) -> Entries:
    return list(zip(names, kinds, strict=True))


def _numbered(prefix: str, numbers: np.ndarray) -> list[str]:
    """Read as numbers, since a spreadsheet saves 101.10 as 101.1 or 101,1."""
    return [f"{prefix}{n:.2f}" if np.isfinite(n) else prefix[:-1] for n in numbers.tolist()]


def _words(sheet: Sheet, key: str) -> list[str]:
    return [_BLANKS.sub(" ", cell).strip() for cell in sheet.text(key)]


def _also_called(names: list[str], numbers: list[str]) -> list[str]:
    return [f"{name}, {n}" if name else n for name, n in zip(names, numbers, strict=True)]


def _kinds(sheet: Sheet, otherwise: Kind, *keys: str) -> list[Kind]:
    """From the first of these columns that is filled in. An unknown word is no verdict."""
    return [
        next((DISPOSITIONS.get(word.lower(), Kind.DETECTION) for word in words if word), otherwise)
        for words in zip(*(_words(sheet, key) for key in keys), strict=True)
    ]


def _by_flags(sheet: Sheet, kinds: list[Kind], prefix: str) -> list[Kind]:
    """The Robovetter says why it failed a signal: not transit-like, or a stellar eclipse."""
    noise, eclipse = (sheet.numbers(f"{prefix}_{flag}") > 0 for flag in ("nt", "ss"))
    why = np.select([eclipse, noise], [Kind.BINARY, Kind.FALSE_ALARM], Kind.FALSE_POSITIVE)
    return [Kind(w) if k is Kind.FALSE_POSITIVE else k for k, w in zip(kinds, why, strict=True)]
