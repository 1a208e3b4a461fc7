"""Catalogued signals, and which of them a candidate is."""


class Matched:
    """A candidate's columns that follow from the catalogues."""
