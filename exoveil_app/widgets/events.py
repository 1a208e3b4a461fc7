"""A search's plot and its ranked events; choosing an event in either zooms to it."""

import math
from dataclasses import replace

import streamlit as st

from exoveil_app import wording
from exoveil_app.figures import detection
from exoveil_app.widgets import frame, tables
from exoveil_app.widgets.session import StarOnScreen
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.queueing import enqueue


def plot(star: StarOnScreen) -> None:
    search, events = star.shown, star.shown.result.events
    key = f"plot-{star.view_key}"
    if star.chosen is None:
        figure = detection.whole_search(
            search.trace, events, _days_shown(star), time_label=search.curve.time_label
        )
    else:
        event = events[star.chosen]
        _event_bar(star, star.chosen)
        figure = detection.close_up(
            search.result.close_up(event), event.time, event.snr, time_label=search.curve.time_label
        )
    if search.added:
        detection.mark_added(figure, search.added)

    def zoom_to_peak() -> None:
        points = st.session_state[key].selection.points
        if peaks := [point["customdata"] for point in points if "customdata" in point]:
            star.choose(int(peaks[0]))

    frame.chart(
        figure,
        "Flux with the prediction, the residuals and the matched filter's S/N, against time",
        key=key,
        on_select=zoom_to_peak if star.chosen is None else "ignore",
        selection_mode="points",
    )


def table(star: StarOnScreen) -> None:
    search, events = star.shown, star.shown.result.events
    if not events:
        st.info("The filter found no dip at all. *What could I have missed?* says how deep it saw.")
        return
    key = f"events-{star.view_key}"

    def zoom_to_row() -> None:
        selection = st.session_state[key].selection
        rows = [row for row, _ in selection.cells] or selection.rows
        star.chosen = rows[0] if rows else None
        # A click on any cell chooses its row.
        st.session_state[key] = {"selection": {"rows": rows, "cells": []}}

    kinds = [
        "added" if search.is_added(event) else "candidate" if event.is_candidate else "weak"
        for event in events
    ]
    st.dataframe(
        {"#": range(1, len(events) + 1), **tables.event_columns(events), "Kind": kinds},
        column_config=tables.EVENT_COLUMNS,
        hide_index=True,
        height=600 if len(events) > 16 else "content",
        key=key,
        on_select=zoom_to_row,
        selection_mode=["single-row", "single-cell"],
        selection_default={"selection": {"rows": [] if star.chosen is None else [star.chosen]}},
        alt="Events, best first",
    )
    st.caption("Best first. Click a row, or a peak in the S/N panel, to zoom in.")


def _days_shown(star: StarOnScreen) -> tuple[float, float]:
    """Plotly reports no zooms, so this is how a stretch gets its full resolution."""
    time = star.shown.trace.time
    whole = (float(math.floor(time[0])), float(math.ceil(time[-1])))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.caption("Days shown", width="content")
        start, end = st.slider(
            "Days shown",
            *whole,
            whole,
            step=0.5,
            format="%.1f",
            key=f"days-{star.key}",
            label_visibility="collapsed",
            persist_state="session",
        )
    return start, max(end, start + 0.5)


def _event_bar(star: StarOnScreen, index: int) -> None:
    event = star.shown.result.events[index]
    with st.container(horizontal=True, vertical_alignment="center", key="event"):
        st.button("Whole curve", icon=":material/zoom_out:", on_click=star.choose, args=[None])
        if not star.trial:
            _queue_button(star, index)
        numbers = wording.measurements(event)
        st.markdown(
            f"**Event {index + 1}** · {numbers['Depth']} · {numbers['Duration']} · "
            f"false alarms {numbers['False alarms']}",
            width="stretch",
            help=tables.FALSE_ALARM_HELP,
        )


def _queue_button(star: StarOnScreen, index: int) -> None:
    candidate_id = star.queued.candidate_ids.get(index)
    if candidate_id is None:
        st.button("Add to the queue", on_click=_queue_weak_event, args=[star, index])
    elif st.button("Vet it", icon=":material/rule:", type="primary"):
        frame.open_candidate(candidate_id)


def _queue_weak_event(star: StarOnScreen, index: int) -> None:
    again = enqueue(star.search, also=[index], by=actor())
    star.queued = replace(again, new=star.queued.new + again.new)
