"""The gate of a server without a team, which admits whoever started it.

Every account on a computer can connect to its loopback, so being local proves nothing. The owner
proves it by a link that holds until the server stops, and gets a cookie that outlasts it.
"""

from contextlib import suppress
from functools import cache
from secrets import compare_digest

from starlette.requests import HTTPConnection
from starlette.responses import Response

from exoveil_app import tokens
from exoveil_app.server import cookies
from exoveil_app.server.addresses import base_path
from exoveil_app.server.notices import notice
from exoveil_app.storage import private

KEY_FILE = "owner.key"
_LINK_TOKEN, _NEW_KEY = tokens.new(), tokens.new()


def link(server: str) -> str:
    return f"{server}/join/{_LINK_TOKEN}"


def admit(request: HTTPConnection, path: str) -> Response | None:
    # Named after the key, since tunnels to several servers all end at one laptop's 127.0.0.1.
    name = cookies.name_for(_key())
    is_known = _same(request.cookies.get(name, ""), _key())
    if path.startswith("/join/") and (is_known or _same(path, link(""))):
        return cookies.redirect_with(
            _key(), tokens.COOKIE_LASTS, request, f"{base_path()}/", name=name
        )
    if is_known:
        return None
    return notice(
        401,
        "Open your link",
        "This server is for the person who started it. If that is you, open the link that it "
        "printed then. Through an SSH tunnel, put your end's port in the link.",
    )


@cache
def _key() -> str:
    if kept := private.read(KEY_FILE):
        return kept.hex()
    with suppress(OSError):  # in a read-only home it lasts until the server stops
        private.write(KEY_FILE, bytes.fromhex(_NEW_KEY))
    return _NEW_KEY


def _same(given: str, secret: str) -> bool:
    return compare_digest(tokens.hashed(given), tokens.hashed(secret))
