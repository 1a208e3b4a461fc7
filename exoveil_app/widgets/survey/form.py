"""Starting a survey."""

from pathlib import Path

import streamlit as st

from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.survey import states
from exoveil_app.workflows.survey.name_lists import parse_names
from exoveil_app.workflows.survey.sources import Sources
from exoveil_core.curves.choices import TIME_SYSTEMS, UNITS

AUTOMATIC = "Automatic"


def show() -> int | None:
    """Returns the number of workers, which is outside the form since Resume takes it too."""
    with st.form("new-survey", border=True):
        path = st.text_input(
            "Folder or table",
            placeholder="/data/sector-14",
            max_chars=4000,
            help="On the computer that runs ExoVeil: a folder with its subfolders, a Parquet "
            "table, or a list of names.",
        )
        names = st.text_area("Or stars by name", placeholder="Kepler-167\nTIC 55525572")
        starting = st.container()
        with st.expander("Options"):
            choices = {
                "time_column": st.text_input("Time column", placeholder=AUTOMATIC),
                "flux_column": st.text_input("Flux column", placeholder=AUTOMATIC),
                "unit": st.selectbox("Unit", UNITS, index=None, placeholder=AUTOMATIC),
                "time_system": st.selectbox(
                    "Time system", TIME_SYSTEMS, None, placeholder=AUTOMATIC
                ),
            }
            selection = {
                kind: st.text_input(
                    f"{kind.capitalize()} to fetch", placeholder="All, or as in 1-4,7"
                )
                for kind in ("quarters", "campaigns", "sectors")
            }
            again = st.checkbox("Start over, if these were surveyed before")
    usual = "By default one for each core or, on resuming, as many as before."
    workers = st.number_input("Workers", 1, 512, None, placeholder=AUTOMATIC, help=usual)
    with starting:  # drawn last, so that no other event can come between the press and its work
        asked = actions.button("Start the survey", submits=True, type="primary")
    if asked:
        with frame.refusals_shown():
            # As a file manager copies a path: in quotes.
            paths = [Path(text) for text in [path.strip().strip("\"'")] if text]
            sources = Sources.of(paths, parse_names(names), choices=choices, selection=selection)
            survey_id = states.start(sources, by=actor(), again=again, workers=workers)
            st.query_params["survey"] = str(survey_id)
            st.rerun()
    return workers
