"""Links for a phone's camera."""

import segno


def as_svg(link: str) -> str:
    """A data URI. Black on white in either theme, since many cameras read nothing else."""
    return segno.make_qr(link).svg_data_uri(scale=8, dark="black", light="white")


def print_in_terminal(link: str) -> None:
    segno.make_qr(link).terminal(compact=True)
