"""Plain pages for visitors who get no further."""

from html import escape
from pathlib import Path

from starlette.responses import HTMLResponse

LOGO = (Path(__file__).parents[1] / "widgets/logo.svg").read_text()
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · ExoVeil</title>
<link rel="icon" href="data:,">
<style>
  :root {{ color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif }}
  main {{ max-width: 30rem; margin: 18vh auto; padding: 0 1.5rem; overflow-wrap: anywhere }}
  h1 {{ font-size: 1.6rem; margin-bottom: 0 }}
  a {{ display: inline-block; padding: .5rem 1rem; border-radius: .5rem; text-decoration: none;
      background: #0072b2; color: white }}
</style>
<main>{logo}<h1>{title}</h1><p>{text}</p>{links}</main>
</html>"""


def notice(
    status: int, title: str, text: str, buttons: dict[str, str] | None = None
) -> HTMLResponse:
    """`buttons` are addresses, by label."""
    links = "".join(
        f'<p><a href="{escape(address)}">{escape(label)}</a></p>'
        for label, address in (buttons or {}).items()
    )
    page = PAGE.format(logo=LOGO, title=escape(title), text=escape(text), links=links)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
