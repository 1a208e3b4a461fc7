"""How reading ends when it fails: with one sentence, and no library's warnings."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from exoveil_core.errors import InputError, printable

# Warning filters belong to the process, so two threads must not swap them at once.
_WARNING_FILTERS = threading.RLock()


@contextmanager
def refusing_by_name(name: str) -> Iterator[None]:
    """Code inside raises `InputError` with just the cause, as in "it is empty"."""
    name = printable(name)
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        try:
            yield
        except InputError as cause:
            raise type(cause)(f"Cannot use {name}: {cause}.") from None
        except Exception as error:  # parsers raise almost anything on damaged bytes
            raise InputError(
                f"Cannot use {name}: it is damaged or not a light curve ({type(error).__name__})."
            ) from error
