"""Choosing a star, and running the search."""

from collections.abc import Callable, Sequence

import streamlit as st

from exoveil_app.widgets.frame import progress_bar, refusals_shown
from exoveil_app.widgets.session import StarOnScreen
from exoveil_app.widgets.signing_in import actor
from exoveil_app.wording import count
from exoveil_app.workflows.inputs import build_example, read_uploads
from exoveil_app.workflows.queueing import enqueue
from exoveil_app.workflows.search import load_detector, search_star
from exoveil_core import LightCurve
from exoveil_core.simulation.examples import EXAMPLES

Reader = Callable[[], Sequence[LightCurve]]


def upload_card() -> Reader | None:
    st.subheader("Your light curves", anchor=False)
    files = st.file_uploader(
        "Kepler, K2 or TESS FITS files, or CSV with time and flux. A star's files are joined.",
        accept_multiple_files=True,
    )
    if st.button("Search these files", type="primary", disabled=not files):
        return lambda: read_uploads((file.name, file.getvalue()) for file in files)
    return None


def example_card() -> Reader | None:
    st.subheader("Or a simulated star", anchor=False)
    name = st.radio(
        "Example",
        list(EXAMPLES),
        captions=[example.description for example in EXAMPLES.values()],
        label_visibility="collapsed",
    )
    if st.button("Search this example"):
        return lambda: [build_example(name)]
    return None


def files_read(curve: LightCurve) -> None:
    """What the reader took from each file, and what it assumed."""
    if not curve.sources:
        return
    with st.popover(count(len(curve.sources), "file"), icon=":material/description:"):
        for source in curve.sources:
            title = f"{source.file} ({source.segment})" if source.segment else source.file
            columns = f"{source.flux_column} against {source.time_column}."
            st.text(f"{title}\n{' '.join([columns, *source.notes])}")


def run_searches(read: Reader) -> list[StarOnScreen]:
    """Empty, with the reason on the page, if the input is refused."""
    with refusals_shown(), progress_bar("Reading the light curves") as show:
        curves = read()
        show(0, "Loading the model")
        detector = load_detector()
        device = str(detector.device).upper()
        stars = []
        for done, curve in enumerate(curves):

            def progress(fraction: float, done: int = done) -> None:
                text = f"Searching star {done + 1} of {len(curves)} on {device}"
                show((done + fraction) / len(curves), text)

            search = search_star(detector, curve, progress=progress)
            show(
                (done + 1) / len(curves),
                f"Saving {count(len(search.result.candidates), 'candidate')}",
            )
            stars.append(StarOnScreen(search, enqueue(search, by=actor()), device))
        return stars
    return []
