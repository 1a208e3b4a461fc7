"""The screen as one component: scenes go to the browser, and keys and clicks come back."""

from pathlib import Path

import streamlit as st

from exoveil_app.demo import scenes
from exoveil_app.demo.markup import style_sheet
from exoveil_app.workflows.demo.show import Show

SCRIPT = Path(__file__).with_name("stage.js").read_text(encoding="utf-8")
STYLE = style_sheet("stage.css")
ICON = Path(__file__).parents[1] / "widgets/icon.svg"
REFRESH_SECONDS = 0.4  # for the tally, and whatever finishes in the background


def draw(show: Show) -> None:
    st.set_page_config("ExoVeil demo", str(ICON))
    st.html("<style>header { display: none !important } div { opacity: 1 !important }</style>")
    _scene(show)


@st.fragment(run_every=REFRESH_SECONDS)
def _scene(show: Show) -> None:
    state = st.session_state

    def act() -> None:
        """The browser repeats each act until it is done, since Streamlit merges quick reruns."""
        for number, name, value in state.stage.acts:
            if number > state.get("done", 0):
                state.done = number
                show.act(name, value)

    # Importing torch would hold up the first slide, so it waits for the browser's first word.
    if "done" in state and show.loading.done():
        show.loading.result()  # raises what went wrong
    mount = st.components.v2.component("stage", html="<main></main>", css=STYLE, js=SCRIPT)
    data = {"html": scenes.render(show), "done": state.get("done", 0)}
    mount(key="stage", data=data, on_acts_change=act)
