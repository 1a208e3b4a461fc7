"""The dialog that lists the catalogues of known signals, and in which a lead loads them."""

import streamlit as st

from exoveil_app.access import Role
from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.candidates import known
from exoveil_core import InputError
from exoveil_core.curves.formats.unpacking import MAX_MEGABYTES


@st.dialog("Known signals", width="medium", on_dismiss="rerun")
def dialog() -> None:
    listing = st.container()
    if actor().role >= Role.LEAD:
        with frame.refusals_shown():
            if change := _change_catalogues():
                st.text("\n".join(change.report()))
                if change.failures:
                    raise InputError(change.refusal)
    loaded = known.catalogues()
    listing.write("Every event is checked against these lists, by star and by ephemeris.")
    if loaded:
        columns = {
            "File": [row.name for row in loaded],
            "Holds": [row.layout for row in loaded],
            "Entries": [row.entries for row in loaded],
            "Loaded": [f"{row.created_at:%Y-%m-%d}" for row in loaded],
        }
        entries = {"Entries": st.column_config.NumberColumn(format="localized")}
        listing.dataframe(columns, column_config=entries, hide_index=True, alt="Catalogues")
    if gap := known.what_is_unchecked(loaded):
        listing.info(gap)


def _change_catalogues() -> known.Change | None:
    from exoveil_app.workflows.uploaded import uploaded

    files = st.file_uploader(
        "Saved copies: KOIs, TCEs, TOIs, community TOIs, binaries, or your own list",
        accept_multiple_files=True,
        max_upload_size=MAX_MEGABYTES,
    )
    with st.container(horizontal=True):
        updates = actions.button("Update from the archives", type="primary", icon=":material/sync:")
        imports = actions.button("Import these files", disabled=not files)
    if updates:
        with frame.progress_bar("Downloading") as show:
            return known.update(by=actor(), progress=show)
    if imports:
        with st.spinner("Reading"), uploaded((f.name, f.getvalue()) for f in files) as paths:
            return known.import_files(paths, by=actor())
    return None
