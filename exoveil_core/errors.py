"""The exceptions that a user is meant to read, and names that are fit to be shown."""

import re

# Controls, line breaks, reversals of direction, and a file name's bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Safe for a terminal, JSON and a database: what is not, is spelt out, as in caf\xe9.csv."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("udc", "x"), text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


class InputError(ValueError):
    """Input that cannot be used. The message is one sentence that names the cause."""

    def __init__(self, message: str = "") -> None:
        super().__init__(printable_lines(message))


class Unavailable(InputError):
    """A file that cannot be opened. The fault may pass, as when its disk is mounted again."""
