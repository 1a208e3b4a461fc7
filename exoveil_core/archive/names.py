"""Stars' names as people type them, and how they differ from the names of files."""

import re

from exoveil_core.curves.header import MISSION_OF_CATALOGUE, as_catalogue_id
from exoveil_core.errors import InputError

LONGEST_NAME = 60
MISSION_OF_PREFIX = MISSION_OF_CATALOGUE | {
    "Kepler": "Kepler",
    "KOI": "Kepler",
    "K2": "K2",
    "TOI": "TESS",
}
_MISSION_NAME = re.compile(r"(kepler|koi|k2(?=\D)|toi)[ -]?0*(\d+)", re.I)
# A capital letter is a star's own, as in "GJ 667 C".
_PLANET_SUFFIX = re.compile(r"(?<=\d)(\.\d\d|[b-i])$| [b-i]$")
_CATALOGUE_NAME = re.compile(
    r"(hd|hip|hr|gj|gl|gliese|lhs|lp|ltt|ross|wolf|tyc|bd|cd|2mass|gaia ?e?dr[23]|wasp|hat-p|hats|"
    r"kelt|ngts|trappist|tres|xo|corot|qatar|mascara|wd)[ -]?j?[+-]?\d[\d +-]*[a-i]?",
    re.I,
)
_CONSTELLATIONS = (
    "And Ant Aps Aql Aqr Ara Ari Aur Boo Cae Cam Cap Car Cas Cen Cep Cet Cha Cir CMa CMi Cnc Col "
    "Com CrA CrB Crt Cru Crv CVn Cyg Del Dor Dra Equ Eri For Gem Gru Her Hor Hya Hyi Ind Lac Leo "
    "Lep Lib LMi Lup Lyn Lyr Men Mic Mon Mus Nor Oct Oph Ori Pav Peg Per Phe Pic PsA Psc Pup Pyx "
    "Ret Scl Sco Sct Ser Sex Sge Sgr Tau Tel TrA Tri Tuc UMa UMi Vel Vir Vol Vul"
)
_IN_CONSTELLATION = re.compile(rf"[^\W_]{{1,7}} ({_CONSTELLATIONS.replace(' ', '|')})( [A-C])?")
_FILE_NAME = re.compile(r"[/\\]|^[.~]|\.[A-Za-z]\w*$")


def is_star_name(text: str) -> bool:
    """Only what is surely one, because a mistyped path must not be sent to the archive."""
    return _is_familiar(_host(_plain(text)))


def tidy(name: str) -> str:
    """As the archive spells it, and without a planet's suffix."""
    name = _plain(name)
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise InputError(f"A star's name has 1 to {LONGEST_NAME} characters, as in Kepler-167.")
    if _FILE_NAME.search(name):
        raise InputError(f"{name} looks like the name of a file, not of a star.")
    if name.isdecimal():
        raise InputError(
            f"{name} could be a KIC, EPIC or TIC number: write which, as in TIC {name}."
        )
    name = _host(name)
    if found := _MISSION_NAME.fullmatch(name):
        return f"{found[1].upper().replace('KEPLER', 'Kepler')}-{found[2]}"
    return as_catalogue_id(name) or name


def mission_named(name: str) -> str | None:
    return MISSION_OF_PREFIX.get(re.split("[ -]", name)[0])


def _is_familiar(name: str) -> bool:
    patterns = (_MISSION_NAME, _CATALOGUE_NAME, _IN_CONSTELLATION)
    return bool(as_catalogue_id(name)) or any(pattern.fullmatch(name) for pattern in patterns)


def _host(name: str) -> str:
    """Of a planet such as "EPIC 248847494 b" or "TIC 55525572.01"; any other name as it is."""
    host = _PLANET_SUFFIX.sub("", name)
    return host if _is_familiar(host) else name


def _plain(text: str) -> str:
    """A name that was copied from a paper has its dashes and spaces."""
    return " ".join(re.sub("[‐‑‒–—−]", "-", text).split())
