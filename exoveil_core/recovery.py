"""Did an added transit come back? The one rule for every injection test.

A dip at the right time proves nothing, because the star may have had one there already: a transit
of 1 ppm would be "found" on top of any real one. So an event counts for the added transit only if

- it is centred inside the added transit,
- the added transit makes at least a third of its depth, and
- it is no dip of the untouched curve, at that time and within a factor of two in duration, unless
  that dip's S/N has grown by half, or has doubled if it was a candidate already.

Noise may still lift a faint transit over the threshold, as it does for real ones, and a deep
transit counts on top of a weaker dip of the star's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from exoveil_core.curves.lightcurve import AddedTransit
from exoveil_core.events.event import Event

LEAST_SHARE_OF_DEPTH = 1 / 3  # noise can make the fit of a faint transit twice too deep
SAME_DURATION = 2.0  # a factor, either way
GAIN_OVER_WEAK_DIP, GAIN_OVER_CANDIDATE = 1.5, 2.0  # factors in S/N


@dataclass(frozen=True)
class Recovery:
    """What became of one added transit."""

    added: AddedTransit
    events: tuple[Event, ...]  # those that count for it, best first
    own_dip: Event | None  # the untouched curve's best event that overlaps it

    @property
    def event(self) -> Event | None:
        """The best event that counts for it, which may be too weak to be a candidate."""
        return self.events[0] if self.events else None

    @property
    def is_recovered(self) -> bool:
        """Whether it became a candidate."""
        return any(event.is_candidate for event in self.events)


def recover(added: AddedTransit, events: Sequence[Event], untouched: Sequence[Event]) -> Recovery:
    """Compare the events of a search with the added transit, and of a search without it.

    Both come best first, as in `SearchResult.events`. One untouched search serves any number of
    added transits.
    """
    credited = (
        event
        for event in events
        if abs(event.time - added.time) < added.duration / 2
        and added.depth >= LEAST_SHARE_OF_DEPTH * event.depth
        and not any(_is_same_dip(event, own) for own in untouched)
    )
    overlapping = (
        own for own in untouched if abs(own.time - added.time) < (own.duration + added.duration) / 2
    )
    return Recovery(added, tuple(credited), next(overlapping, None))


def _is_same_dip(event: Event, own: Event) -> bool:
    shorter, longer = sorted((event.duration, own.duration))
    gain = GAIN_OVER_CANDIDATE if own.is_candidate else GAIN_OVER_WEAK_DIP
    return (
        abs(event.time - own.time) < longer / 2
        and longer < SAME_DURATION * shorter
        and event.snr < gain * own.snr
    )
