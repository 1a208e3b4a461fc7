"""Surveys and their progress."""
