"""The secrets in links and cookies."""

import secrets
from datetime import timedelta
from hashlib import sha256

COOKIE_LASTS = timedelta(days=90)


def new() -> str:
    """192 random bits: past guessing, yet a QR code that scans from across a room."""
    return secrets.token_hex(24)


def hashed(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
