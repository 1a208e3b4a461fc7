"""Rounds of labelling."""
