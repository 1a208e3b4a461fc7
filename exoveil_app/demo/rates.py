"""How often one phone may ask."""

from collections.abc import Callable, Hashable
from time import monotonic

MOST_REMEMBERED = 10_000


class Rate:
    """A bucket for each asker, which holds `burst` requests and refills at `per_second`."""

    def __init__(
        self, per_second: float, burst: int, clock: Callable[[], float] = monotonic
    ) -> None:
        self.step, self.burst, self.clock = 1 / per_second, burst, clock
        self._full_at: dict[Hashable, float] = {}

    def allows(self, asker: Hashable) -> bool:
        now = self.clock()
        if len(self._full_at) > MOST_REMEMBERED:
            self._full_at = {who: at for who, at in self._full_at.items() if at > now}
        full_at = max(self._full_at.get(asker, now), now)
        if full_at - now > (self.burst - 1) * self.step:
            return False
        self._full_at[asker] = full_at + self.step
        return True
