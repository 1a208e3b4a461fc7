"""ExoVeil's web app: `streamlit run app.py` here, or `exoveil app` anywhere."""

import streamlit as st

if __name__ == "__main__":  # each time that a page is drawn
    from exoveil_app.widgets.frame import navigation

    navigation().run()
else:  # once, when the server starts
    from exoveil_app.server import site

    app = st.App(
        __file__,
        lifespan=site.lifespan,
        middleware=site.MIDDLEWARE,
        on_script_error=site.show_refusals,
    )
