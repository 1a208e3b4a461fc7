"""`exoveil app`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from exoveil_app.cli.options import Device
from exoveil_core import InputError

commands = Typer()


@commands.command()
def app(
    team: Annotated[bool, Option("--team", help="Serve the network, with sign-in.")] = False,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501, or the next free one.")
    ] = None,
    address: Annotated[
        str | None, Option(help="Where to listen. By default 127.0.0.1; with --team, everywhere.")
    ] = None,
    url: Annotated[
        str | None, Option(help="Where people reach it, if by a name or through a proxy.")
    ] = None,
    certificate: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A PEM file, to serve HTTPS.")
    ] = None,
    key: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="The certificate's private key.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    device: Device = "auto",
) -> None:
    """Start the web app: for this computer only, or with --team for the network."""
    from exoveil_app import settings
    from exoveil_app.server.addresses import EVERYWHERE
    from exoveil_app.server.launching import SITE, launch

    if bool(certificate) != bool(key):
        raise InputError("--certificate and --key go together.")
    if url:
        if not url.startswith(("http://", "https://")):
            raise InputError("--url must start with https:// or http://.")
        os.environ["EXOVEIL_URL"] = url
    if device != "auto":
        from exoveil_core.device import choose_device

        choose_device(device)  # refuse now, and not at the first search
    os.environ["EXOVEIL_DEVICE"] = device
    if team:
        os.environ["EXOVEIL_TEAM"] = "1"
    if settings.team():
        from exoveil_app.storage import workspace

        workspace.database()  # refuse now, if it cannot be used
    launch(
        SITE / "app.py",
        address=address or (EVERYWHERE if team else "127.0.0.1"),
        browser=browser,
        port=port,
        sslCertFile=certificate,
        sslKeyFile=key,
    )
