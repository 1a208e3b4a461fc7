"""The queue's order, and the evidence that is one click away. None of it is made until then."""

from collections.abc import Sequence

import streamlit as st

from db.queue import Order
from db.tables import Candidate, Vote
from exoveil_app.figures import detection, plots
from exoveil_app.guide import lessons
from exoveil_app.widgets import frame, marking, sources, tables
from exoveil_app.widgets.desk import keys, planet
from exoveil_app.widgets.desk.place import place
from exoveil_app.workflows.dossiers import Dossier
from exoveil_core.vetting import Case


def buttons(candidate: Candidate, dossier: Dossier, votes: Sequence[Vote]) -> None:
    def report() -> bytes:
        from exoveil_app.report import pdf  # brings matplotlib

        return pdf(candidate, dossier, votes)

    if st.button("The planet", shortcut="W", type="tertiary"):
        planet.portrait(candidate.id, candidate.star_id)
    if st.button("Detection", shortcut="D", type="tertiary"):
        _detection(dossier.case)
    if st.button("Mark a dip", shortcut="M", type="tertiary"):
        marking.mark_a_dip(candidate.star_id)
    if st.button("Guide", shortcut="G", type="tertiary"):
        _guide()
    st.download_button(
        "Report",
        report,
        f"exoveil-candidate-{candidate.id}.pdf",
        "application/pdf",
        on_click="ignore",
        icon=":material/download:",
        type="tertiary",
        key="report",
    )


def order() -> None:
    def reorder() -> None:
        place().order = Order(st.session_state.order)
        place().go_to_queue()

    # Not a select box, which would keep the keyboard afterwards.
    st.menu_button(
        f"Order: {place().order}",
        [order.value for order in Order],
        format_func=str.capitalize,
        key="order",
        on_click=reorder,
    )


@st.dialog("What the detector saw", width="large")
def _detection(case: Case) -> None:
    event, label = case.event, case.curve.time_label
    plot, side = st.columns([5, 3], gap="medium")
    with plot:
        frame.chart(
            detection.close_up(case.close_up, event.time, event.snr, time_label=label),
            "The days around the event, with the S/N at every duration",
        )
    with side:
        if case.curve.simulated:
            frame.simulated_badge()
        st.caption("The star's other dips, weak ones too, as its search scored them.")
        others = sorted(case.other_events, key=lambda other: -other.score)
        st.dataframe(
            tables.event_columns(others), column_config=tables.EVENT_COLUMNS, hide_index=True
        )
        sources.files_read(case.curve)


@st.dialog("Which label? Every example here is simulated", width="large")
def _guide() -> None:
    cells = [*st.columns(3, gap="medium"), *st.columns(3, gap="medium")]
    for cell, (label, lesson) in zip(cells, lessons().items(), strict=True):
        with cell:
            st.markdown(f"**{label.capitalize()}** `{keys.KEYS[label]}`")
            frame.chart(plots.draw(lesson.example, height=190), f"An example of {label}")
            st.caption(lesson.advice)
