"""A query takes only so many ids."""

from collections.abc import Collection, Iterator

AT_ONCE = 5000


def in_batches(ids: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(ids)
    return (ordered[start : start + AT_ONCE] for start in range(0, len(ordered), AT_ONCE))
