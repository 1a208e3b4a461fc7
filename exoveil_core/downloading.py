"""Asking a web server, within limits of time and size, and asking again."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from exoveil_core.curves.formats.unpacking import require_within_limit
from exoveil_core.errors import InputError

CONNECTING_SECONDS = 10.0
DOWNLOAD_TIMEOUTS = 10  # how many of them a whole download may take

Answer = TypeVar("Answer")


def download(address: str, timeout: float, query: Mapping[str, Any] | None = None) -> bytes:
    """One attempt. A refusal that another would only repeat is an `InputError`."""
    import requests

    deadline, content = time.monotonic() + DOWNLOAD_TIMEOUTS * timeout, bytearray()
    with requests.get(address, query, timeout=timeouts(timeout), stream=True) as answer:
        if answer.status_code in (401, 403, 404):
            raise InputError(f"the archive does not serve it (error {answer.status_code})")
        answer.raise_for_status()
        for chunk in answer.iter_content(2**16):
            content += chunk
            require_within_limit(len(content))
            if time.monotonic() > deadline:
                raise requests.Timeout
    return bytes(content)


def timeouts(timeout: float) -> tuple[float, float]:
    """To connect, and between bytes."""
    return min(CONNECTING_SECONDS, timeout), timeout


def retried(ask: Callable[[], Answer], attempts: int, pause: float) -> Answer:
    """Raises an `InputError` at once, and any other if it is the last. The pause doubles."""
    for attempt in range(attempts - 1):
        try:
            return ask()
        except InputError:
            raise
        except Exception:  # whatever the network or a parser raises
            time.sleep(pause * 2**attempt)
    return ask()
