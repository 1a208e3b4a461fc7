"""When the labels were last backed up, and doing so now."""

from pathlib import Path

import streamlit as st

from exoveil_app import settings
from exoveil_app.access import Actor
from exoveil_app.storage.backups import made_at
from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.team import backups


def show(lead: Actor) -> None:
    state = st.container(gap="xsmall")
    if actions.button("Back up now", icon=":material/backup:"):
        with frame.refusals_shown(), st.spinner("Copying the database"):
            backups.back_up(by=actor())
    backup, discarded = backups.latest(by=lead)
    if backup:
        state.write(
            f"The latest is from {_date(backup)}. Keep a copy on another disk. "
            "To go back to it, run this on the server:"
        )
        state.code(backups.command_to_restore(backup), language=None, wrap_lines=True)
    else:
        state.write("There is none yet. It is one file, and people can vote while it is made.")
    if discarded:
        with state.expander(f"Undo the restore of {_date(discarded)}"):
            st.write("This brings back the data that the restore discarded:")
            st.code(backups.command_to_restore(discarded), language=None, wrap_lines=True)
    if (backup or discarded) and settings.database_url():
        state.caption("If the database needs a password, set `PGPASSWORD` first.")


def _date(file: Path) -> str:
    return f"{made_at(file):%Y-%m-%d %H:%M} UTC"
