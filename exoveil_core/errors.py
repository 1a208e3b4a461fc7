"""The exceptions that a user is meant to read."""


class InputError(ValueError):
    """Input that cannot be used. The message is one sentence that names the cause."""


class Unavailable(InputError):
    """A file that cannot be opened. The fault may pass, as when its disk is mounted again."""
