"""What every page shares: the navigation, refusals, progress, and users' text kept as text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.navigation.page import Page

from exoveil_app.access import Actor, Role, require
from exoveil_app.storage import workspace
from exoveil_app.widgets.signing_in import actor
from exoveil_core import InputError

SEARCH = "pages/search.py"
VET = "pages/vet.py"
CANDIDATES = "pages/candidates.py"
MODELS = "pages/models.py"
PERIODS = "pages/periods.py"
SIGNALS = "pages/signals.py"
SURVEY = "pages/survey.py"
ROUNDS = "pages/rounds.py"
TEAM = "pages/team.py"
# No page has a Material icon, which Streamlit would fetch from Google for the browser's tab.
ICON = Path(__file__).with_name("icon.svg")
LOGO = Path(__file__).with_name("logo.svg")


def navigation() -> Page:
    st.session_state.has_navigation = True
    pages = [
        st.Page(SEARCH, title="Search", default=True),
        st.Page(SURVEY, title="Survey"),
        st.Page(VET, title="Vet"),
        st.Page(ROUNDS, title="Rounds"),
        st.Page(CANDIDATES, title="Candidates"),
        st.Page(PERIODS, title="Periods"),
        st.Page(SIGNALS, title="Signals"),
        st.Page(MODELS, title="Models"),
        st.Page(TEAM, title="Team"),
    ]
    return st.navigation(pages, position="top")


def open_page(title: str, *, needs: Role = Role.VIEWER) -> Actor:
    """Every page's first call."""
    if "has_navigation" not in st.session_state:
        # A deep link to a fresh server runs the page without app.py, until navigation is declared.
        navigation()
        st.rerun()
    st.set_page_config(f"{title} · ExoVeil", ICON, layout="wide")
    st.logo(LOGO)
    try:
        workspace.database()
        visitor = actor()
        require(visitor, needs)
    except InputError as refusal:
        _show_refusal(refusal)
        st.stop()
    return visitor


@contextmanager
def refusals_shown() -> Iterator[None]:
    try:
        yield
    except InputError as refusal:
        _show_refusal(refusal)


def _show_refusal(refusal: InputError) -> None:
    # Not st.error, which would read a file's name as Markdown.
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="refusal"):
        st.badge("Problem", icon=":material/error:", color="red")
        st.text(str(refusal), width="stretch")


@contextmanager
def progress_bar(text: str) -> Iterator[Callable[..., None]]:
    """A callback for the fraction done and, if it changes, the text."""
    bar = st.progress(0.0, text)

    def show(fraction: float, text: str = text) -> None:
        bar.progress(min(float(fraction), 1.0), text)

    try:
        yield show
    finally:
        bar.empty()


def star_heading(name: str, *, simulated: bool) -> None:
    style = "margin: 0; font-size: 1.6rem; font-weight: 600; overflow-wrap: anywhere"
    st.html(f'<h1 style="{style}">{escape(name)}</h1>', width="content")
    if simulated:
        simulated_badge()


def simulated_badge() -> None:
    st.badge("Simulated star", icon=":material/science:", color="violet")


def chart(figure: go.Figure, alt: str, **options: Any) -> None:
    config = {
        "displaylogo": False,
        "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
    }
    st.plotly_chart(figure, config=config, alt=alt, **options)


def open_candidate(candidate_id: int) -> None:
    st.switch_page(VET, query_params={"candidate": str(candidate_id)})
