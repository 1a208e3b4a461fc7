"""Catalogued signals: reading the archives' tables, and telling whether an event is one of them."""
