"""Who is at this browser."""

from exoveil_app.access import Actor, owner


def actor() -> Actor:
    """For pages, callbacks, dialogs and fragments alike."""
    return owner()
