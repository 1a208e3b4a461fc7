"""Search a star, and see why each event was found."""

from exoveil_app.widgets import frame
from exoveil_app.widgets.search import session, start

visitor = frame.open_page("Search")

if stars := session.arrive().stars:
    from exoveil_app.widgets.search import results  # brings pandas and scipy

    results.show(stars, visitor)
else:
    start.show()
