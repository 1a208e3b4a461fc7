"""Survey."""

from exoveil_app.widgets import frame

frame.open_page("Survey")
