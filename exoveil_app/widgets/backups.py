"""When the labels were last backed up, and doing so now."""

import shlex
from datetime import UTC, datetime

import streamlit as st

from exoveil_app.access import Actor
from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.team import backups


def show(lead: Actor) -> None:
    state = st.container(gap="xsmall")
    if actions.button("Back up now", icon=":material/backup:"):
        with frame.refusals_shown(), st.spinner("Copying the database"):
            backups.back_up(by=actor())
    files = backups.listed(by=lead)
    if not files:
        state.write("There is none yet. It is one file, and people can vote while it is made.")
        return
    made = datetime.fromtimestamp(files[-1].stat().st_mtime, UTC)
    state.write(
        f"The latest is from {made:%Y-%m-%d %H:%M} UTC. Keep a copy on another disk. "
        "To go back to it, run this on the server:"
    )
    state.code(shlex.join(["exoveil", "restore", str(files[-1])]), language=None, wrap_lines=True)
