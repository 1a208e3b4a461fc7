"""What became of each press, for the browser that made it. `widgets/actions.py` has the idea."""

import secrets
from collections import OrderedDict
from enum import StrEnum
from threading import Lock

from starlette.requests import Request
from starlette.responses import PlainTextResponse

THIS_SERVER = secrets.token_hex(3)  # in every ticket, to tell one from before a restart
KEPT = 20_000


class Fate(StrEnum):
    UNSEEN = "unseen"  # nothing was done
    FORGOTTEN = "forgotten"  # it was for a server that has stopped
    ARRIVED = "arrived"  # and waits for the page to reach its button
    WORKING = "working"
    DONE = "done"  # or refused, which the page says
    CUT_SHORT = "cut short"


_fates: OrderedDict[str, Fate] = OrderedDict()
_lock = Lock()


def advance(ticket: str, before: Fate, after: Fate) -> bool:
    """False, with no change, unless the press stood at `before`."""
    with _lock:
        if _fates.get(ticket, Fate.UNSEEN) is not before:
            return False
        _fates[ticket] = after
        if len(_fates) > KEPT:
            _fates.popitem(last=False)
        return True


async def answer(request: Request) -> PlainTextResponse:
    """A browser asks once its page is drawn. A press that has not met its button never will."""
    ticket = request.path_params["ticket"]
    advance(ticket, Fate.ARRIVED, Fate.UNSEEN)
    unknown = Fate.UNSEEN if f"--{THIS_SERVER}" in ticket else Fate.FORGOTTEN
    return PlainTextResponse(_fates.get(ticket, unknown))
