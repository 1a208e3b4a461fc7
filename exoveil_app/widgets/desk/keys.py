"""The labels, and moving through the queue."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from db.tables import Label
from exoveil_app.widgets import actions
from exoveil_app.widgets.desk.place import place
from exoveil_app.workflows.vetting import labelling
from exoveil_app.workflows.vetting.sheets import Sheet

KEYS = {
    Label.PLANET: "P",
    Label.BINARY: "E",
    Label.VARIABILITY: "V",
    Label.INSTRUMENTAL: "I",
    Label.OTHER: "O",
    Label.UNSURE: "U",
}


def labels(key: int, chosen: Label | None, save: Callable[[Label, str], None]) -> None:
    """Each widget's key holds the sheet's, so a press belongs to the one that was shown."""

    def press(label: Label) -> None:
        save(label, st.session_state.get(f"note-{key}", ""))

    with st.container(horizontal=True, gap="xsmall", width="content", key="labels"):
        for label, shortcut in KEYS.items():
            actions.button(
                label.capitalize(),
                key=f"{label.name}-{key}",
                shortcut=shortcut,
                on_click=partial(press, label),
                type="primary" if label == chosen else "secondary",
            )
    st.text_input(
        "Note",
        key=f"note-{key}",
        max_chars=labelling.LONGEST_NOTE,
        placeholder="Note (N)",
        label_visibility="collapsed",
    )


def moves(sheet: Sheet | None) -> None:
    here = place()
    if sheet is None or sheet.can_vote:
        st.button(
            "Undo", shortcut="Z", on_click=here.undo, disabled=not here.labelled, type="tertiary"
        )
    st.button(
        "Back", shortcut="Left", on_click=here.back, disabled=not here.passed, type="tertiary"
    )
    if sheet:
        actions.button(
            "Next" if sheet.own or not sheet.can_vote else "Skip",
            key=f"skip-{sheet.key}",
            shortcut="Right",
            on_click=partial(here.skip, sheet),
            type="primary" if sheet.answer else "tertiary",
        )
