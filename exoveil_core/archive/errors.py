"""The ways in which asking the archive fails. Only `ArchiveUnreachable` is worth trying again."""

from exoveil_core.errors import InputError


class NoSuchStar(InputError):
    pass


class NoLightCurves(InputError):
    pass


class ArchiveUnreachable(InputError):
    pass
