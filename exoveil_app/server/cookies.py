"""The cookie that holds a browser's token, out of reach of scripts and of other sites."""

from collections.abc import Mapping
from datetime import timedelta

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse

from exoveil_app import settings, tokens
from exoveil_app.server.addresses import base_path


def read(cookies: Mapping[str, str]) -> str | None:
    """From a request's cookies, or from `st.context.cookies`."""
    return cookies.get(_name())


def redirect_with(
    token: str, lasts: timedelta, request: HTTPConnection, to: str, name: str | None = None
) -> RedirectResponse:
    """A redirect leaves no token in the address bar. One that lasts no time removes the cookie."""
    response = RedirectResponse(to, 303, {"Cache-Control": "no-store"})
    response.set_cookie(
        name or _name(),
        token,
        max_age=int(lasts.total_seconds()),
        path=base_path() or "/",
        secure=request.url.scheme == "https" or (settings.public_url() or "").startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


def name_for(server: str) -> str:
    """Browsers share cookies between ports, and two servers on one computer must not."""
    return f"exoveil-{tokens.hashed(server)[:8]}"


def _name() -> str:
    return name_for(str(settings.home()))
