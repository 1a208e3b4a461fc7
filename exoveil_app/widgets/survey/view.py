"""One survey: its progress, then its funnel, events against time and failures."""

import os
from collections.abc import Sequence

import streamlit as st

from db.tables.surveys import Survey
from exoveil_app.figures import survey as figures
from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.addresses import link
from exoveil_app.widgets.candidates import catalogues
from exoveil_app.widgets.signing_in import actor
from exoveil_app.wording import count, surveying
from exoveil_app.workflows.survey import results, states
from exoveil_app.workflows.survey.states import State

COLOURS = {
    State.RUNNING: "blue",
    State.FINISHED: "green",
    State.INCOMPLETE: "orange",
    State.STOPPED: "gray",
    State.INTERRUPTED: "orange",
    State.FAILED: "red",
}
FAILURES_SHOWN = 5000


def choose(surveys: Sequence[Survey]) -> Survey:
    by_id = {str(survey.id): survey for survey in surveys}
    asked = st.query_params.get("survey", "")
    chosen = st.selectbox(
        "Survey",
        by_id,
        index=list(by_id).index(asked) if asked in by_id else 0,
        format_func=lambda key: f"Survey {key} of {by_id[key].title}",
        label_visibility="collapsed",
    )
    st.query_params["survey"] = chosen
    return by_id[chosen]


def show(survey: Survey, *, busy: bool) -> None:
    state = states.state_of(survey)
    with st.container(horizontal=True, vertical_alignment="center", key="survey-state"):
        st.badge(state.capitalize(), color=COLOURS[state])  # type: ignore[arg-type]
        st.text(f"Started by {survey.started_by}, {survey.created_at:%Y-%m-%d %H:%M} UTC")
        if state is State.RUNNING:
            actions.button("Stop", about=survey.id, on_click=lambda: _stop(survey.id))
        else:
            actions.button(
                "Look for new files" if state is State.FINISHED else "Resume",
                about=survey.id,
                help="Searches the stars that are not done, and those whose files have changed.",
                type="secondary" if state is State.FINISHED else "primary",
                disabled=busy,
                on_click=lambda: states.launch(survey.id, by=actor()),
            )
    if state is State.RUNNING:
        _follow(survey.id)
        return
    if state is State.INTERRUPTED:
        st.warning("Its process was killed, or the computer stopped. What it had done is kept.")
    if survey.problem:
        st.text(survey.problem)
    _results(survey)


def _stop(survey_id: int) -> None:
    states.request_stop(survey_id, by=actor())


@st.fragment(run_every=1)
def _follow(survey_id: int) -> None:
    survey = states.get(survey_id)
    if states.state_of(survey) is not State.RUNNING:
        st.rerun()
    st.progress(min(survey.done / max(survey.total, 1), 1.0), surveying.progress(survey))
    found = count(results.stars_with_candidates(survey_id), "star")
    st.caption(f"{found} with a candidate so far. You can leave this page, or start vetting.")
    _ways_on()


def _ways_on() -> None:
    with st.container(horizontal=True):
        link(frame.VET, "Vet the queue", "rule")
        link(frame.CANDIDATES, "List and export", "table_rows")
        link(frame.ROUNDS, "Share it out in a round", "groups")


def _results(survey: Survey) -> None:
    funnel = results.funnel(survey.id)
    if funnel.searched:
        st.write(f"{surveying.stars(survey, funnel)} **{surveying.findings(funnel)}**")
        if funnel.unchecked:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(surveying.unchecked(funnel), width="stretch")
                if st.button("Load catalogues", icon=":material/library_books:"):
                    catalogues.dialog()
        _ways_on()
        left, right = st.columns([2, 3], gap="medium")
        with left:
            st.subheader("Funnel", anchor=False)
            frame.chart(figures.funnel(funnel.steps), "How many dips pass each step of the survey")
            st.caption("All of a planet's or a binary's dips make one entry. Bars are logarithmic.")
        with right:
            st.subheader("Events against time", anchor=False)
            _timelines(results.timelines(survey.id))
    elif survey.total and not funnel.failures:
        st.write(f"It had done {surveying.how_far(survey)}.")
    if funnel.failures:
        st.subheader("Failures", anchor=False)
        st.write(surveying.failures(funnel))
        _failures(survey.id)


def _failures(survey_id: int) -> None:
    rows = results.failures(survey_id, FAILURES_SHOWN)
    places = [os.path.split(row.item) for row in rows]
    columns = {
        "Why": [row.message[:1].upper() + row.message[1:] for row in rows],
        "File or star": [name for _, name in places],
        "Cause": [row.cause for row in rows],
        "Folder": [folder for folder, _ in places],
    }
    st.dataframe(columns, hide_index=True, alt="Failures")
    if len(rows) == FAILURES_SHOWN:
        st.caption(f"`exoveil surveys {survey_id} --json` lists them all.")


def _timelines(timelines: Sequence[results.Timeline]) -> None:
    if not timelines:
        st.write("No star has a significant dip.")
        return
    names = [timeline.mission for timeline in timelines]
    places = st.tabs(names) if len(names) > 1 else [st.container()]
    for place, timeline in zip(places, timelines, strict=True):
        with place:
            _timeline(timeline)


def _timeline(timeline: results.Timeline) -> None:
    plot, mission = st.container(), timeline.mission
    st.caption(surveying.bad_days(timeline))
    span, whole = timeline.busy_span, (timeline.time[0], timeline.time[-1])
    if span != whole and st.toggle("Show all times, not just the busiest", key=f"whole-{mission}"):
        span = whole
    with plot:
        frame.chart(figures.timeline(timeline, *span), f"Stars that dip at each time: {mission}")
