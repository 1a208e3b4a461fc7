"""Starting a retraining, and following it."""

import streamlit as st

from db.tables import Label
from exoveil_app import wording
from exoveil_app.widgets import frame
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows import background, learning, vetting

LESSONS = {True: "a transit-shaped dip", False: "not a transit", None: "nothing"}


def controls() -> None:
    counts, simulated = vetting.label_counts(), learning.simulated_label_counts()
    table = st.container()
    with_simulated = bool(simulated) and st.checkbox(
        f"Also learn from the {wording.count(sum(simulated.values()), 'label')} on simulated stars",
        help="They say nothing of your real data. A version that learnt from them says so.",
    )
    used = {
        label: counts.get(label, 0) - (0 if with_simulated else simulated.get(label, 0))
        for label in Label
    }
    table.table(
        {
            "Label": [label.capitalize() for label in Label],
            "Teaches": [LESSONS[learning.IS_TRANSIT.get(label)] for label in Label],
            "Count": list(used.values()),
        },
        border="horizontal",
        hide_index=True,
    )
    usable = any(used[label] for label in learning.IS_TRANSIT)
    if not usable:
        st.page_link(frame.VET, label="Label some candidates first", icon=":material/rule:")

    def start() -> None:
        job = background.start_retraining(by=actor(), simulated=with_simulated)
        st.session_state.retraining = job

    job = background.running() or st.session_state.get("retraining")
    running = job is not None and not job.model.done()
    st.button("Retrain", type="primary", disabled=running or not usable, on_click=start)
    if job and running:
        st.session_state.retraining = job
        _follow(job)
    elif job:
        del st.session_state.retraining
        with frame.refusals_shown():
            st.success(f"Model {job.model.result().id} now ranks the queue.")


@st.fragment(run_every=0.5)
def _follow(job: background.Retraining) -> None:
    if job.model.done():
        st.rerun()
    st.progress(job.fraction, "Retraining. You can leave this page and go on vetting.")
