"""Text that stays text in a spreadsheet, and comes back as it was.

An apostrophe goes before whatever would be run as a formula or turned into a number or a date.
Where the list separator is a semicolon, a spreadsheet starts new cells within ours, so those count.
"""

import re

_FORMULA = r"""(?=[\s"]*[=+\-@'＝＋－＠])"""
_NUMBER = r"(?=\.?\d[\d .,:/eE%+-]*\Z)"
_STARTS = r"(?:\A|(?<=[;\t\r\n]))"
_TO_GUARD = re.compile(rf"{_STARTS}{_FORMULA}|\A{_NUMBER}")
_GUARDS = re.compile(rf"{_STARTS}'{_FORMULA}|\A'{_NUMBER}")
_MAY_NEED_A_GUARD = re.compile(r"""\A[\s"=+\-@'＝＋－＠.\d]|[;\t\r\n]""")


def guarded(text: str) -> str:
    return _TO_GUARD.sub("'", text) if _MAY_NEED_A_GUARD.search(text) else text


def guarded_identifier(text: str) -> str:
    """A catalogue's number, such as 101.01, is no formula, and must still match its table."""
    return text if re.fullmatch(r"\d[\d.,-]*", text) else guarded(text)


def unguarded(cell: str) -> str:
    return _GUARDS.sub("", cell)


def marked_as_utf8(content: bytes) -> bytes:
    """Excel reads accents only after a byte-order mark, which other readers are better without."""
    return content if content.isascii() else "\ufeff".encode() + content
