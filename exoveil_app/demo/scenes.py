"""What each scene of the screen shows."""

from typing import Any
from urllib.parse import urlsplit

from exoveil_app.demo import markup
from exoveil_app.figures import projected, qr_codes
from exoveil_app.server.addresses import is_loopback
from exoveil_app.workflows.demo.exhibits import HIDING, TOUR
from exoveil_app.workflows.demo.show import EARTHS, HOURS, SCENES, SLIDES, Show

WITHOUT_THE_MODEL = ("title", "star", "lobby")
SIMULATED_DAYS_SHOWN = 24  # more would blur the pulsations
NEIGHBOURS = {"Earth": 1, "Neptune": 3.9, "Saturn": 9.1, "Jupiter": 11.2}  # Earth radii


def render(show: Show) -> str:
    visit = show.visit
    scene = visit.scene if show.studies or visit.scene in WITHOUT_THE_MODEL else "loading"
    chapter = "title" if visit.scene in SLIDES else "hide" if visit.scene == "hide" else "lobby"
    return markup.render(
        f"{scene}.html",
        show=show,
        visit=visit,
        scene=scene,
        chapter=chapter,
        key=f"{visit.id}-{visit.position}-{scene}",
        progress=visit.position / (len(SCENES) - 1),
        charts=projected,
        neighbours=NEIGHBOURS,
        **{"title": _tour, "hide": _hiding, "lobby": _game}[chapter](show, scene),
    )


def _tour(show: Show, scene: str) -> dict[str, Any]:
    exhibit = show.cast[TOUR]
    days = SIMULATED_DAYS_SHOWN if exhibit.curve.simulated else float("inf")
    values: dict[str, Any] = {"exhibit": exhibit, "days": days}
    if show.studies:
        study, planet = show.studies.by_part[TOUR], show.studies.planet
        values |= {"study": study, "event": study.case.event, "near": study.case.close_up}
        values["planet"] = planet
    return values


def _hiding(show: Show, scene: str) -> dict[str, Any]:
    hidden = show.hidden() if scene == "hide" else None
    return {"exhibit": show.cast[HIDING], "hidden": hidden, "earths": EARTHS, "hours": HOURS}


def _game(show: Show, scene: str) -> dict[str, Any]:
    visit, link = show.visit, show.link
    values: dict[str, Any] = {
        "exhibit": None,
        "code": link and qr_codes.as_svg(link),
        "is_offline": link and is_loopback(urlsplit(link).hostname),
    }
    if show.studies:
        values["scores"] = scores = show.scores(visit)
        if visit.question is not None:
            values["study"] = show.asked(visit)[visit.question]
        if scores.played and scene in ("scores", "retrained"):  # early, so that nobody waits
            lesson = show.lesson(scores)
            values["lesson"] = lesson.result() if lesson.done() else None
    return values
