"""What the environment can set."""

import getpass
import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The one folder that holds all state."""
    return Path(os.environ.get("EXOVEIL_HOME") or user_data_path("exoveil")).expanduser().resolve()


def user() -> str:
    """The name that goes with labels and models."""
    return os.environ.get("EXOVEIL_USER") or getpass.getuser()


def login() -> str | None:
    """A name that people on other computers may have too. None if the user has chosen it."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # as in a container
        return None
    return None if name == os.environ.get("EXOVEIL_USER") else name


def mast_server() -> str | None:
    """A mirror to ask instead of MAST itself."""
    return os.environ.get("EXOVEIL_MAST_URL") or None


def device() -> str:
    """Where the app searches. `exoveil app --device` sets it."""
    return os.environ.get("EXOVEIL_DEVICE", "").strip() or "auto"


def database_url() -> str | None:
    """PostgreSQL, instead of the SQLite file in `home`."""
    return os.environ.get("EXOVEIL_DATABASE_URL", "").strip() or None


def team() -> bool:
    """Sign-in even on loopback, as behind a reverse proxy. `exoveil app --team` sets it."""
    return _is_on("EXOVEIL_TEAM")


def plain_http() -> bool:
    """The user has chosen to serve a network unencrypted: by `--http`, or by such a `--url`."""
    return _is_on("EXOVEIL_HTTP") or (public_url() or "").startswith("http:")


def public_url() -> str | None:
    """Where people reach the server, for the links that invite them."""
    return os.environ.get("EXOVEIL_URL", "").strip().rstrip("/") or None


def trusts_provider_emails() -> bool:
    """For an OIDC provider that assigns addresses itself, and does not mark them as verified."""
    return os.environ.get("EXOVEIL_OIDC_TRUST_EMAIL") == "1"


def catalogue_mirror() -> str | None:
    """A web folder to download the catalogues from, instead of the archives."""
    return os.environ.get("EXOVEIL_CATALOGUE_URL") or None


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")
