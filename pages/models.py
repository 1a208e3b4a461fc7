"""Retrain the classifier with the labels, or go back to an earlier version."""

import streamlit as st

from exoveil_app import wording
from exoveil_app.widgets import frame, retraining
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows import learning

frame.open_page("Models")
st.title("Models", anchor=False)
if news := st.session_state.pop("model_news", None):
    st.success(news)
teaching, listing = st.columns([2, 3], gap="large")

with teaching:
    st.subheader("Retrain with your labels", anchor=False)
    st.write(
        "The classifier learns from your labels on top of the examples that it shipped with. "
        "The new version ranks the queue and scores later searches, and you can always go back."
    )
    retraining.controls()

with listing:
    st.subheader("Versions", anchor=False)
    versions, in_service = learning.versions()
    for model in versions:
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key=f"model-{model.id}"
        ):
            st.markdown(f"**Model {model.id}**", width="content")
            st.text(wording.model_origin(model), width="stretch")
            if model.id == in_service:
                st.badge("In service", icon=":material/check:", color="green")
            elif st.button("Put in service", key=f"use-{model.id}"):
                with frame.refusals_shown(), st.spinner("Rescoring the queue"):
                    learning.put_in_service(model.id, by=actor())
                    st.session_state.model_news = f"Model {model.id} now ranks the queue."
                    st.rerun()
