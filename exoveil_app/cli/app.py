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
    team: Annotated[
        bool, Option("--team", help="Serve the network, with HTTPS and sign-in.")
    ] = False,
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
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            envvar="STREAMLIT_SERVER_SSL_CERT_FILE",
            show_envvar=False,
            help="A PEM file, instead of the one that it makes.",
        ),
    ] = None,
    key: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            envvar="STREAMLIT_SERVER_SSL_KEY_FILE",
            show_envvar=False,
            help="The certificate's private key.",
        ),
    ] = None,
    http: Annotated[
        bool, Option("--http", help="Serve the network unencrypted, as for a proxy elsewhere.")
    ] = False,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    device: Device = "auto",
) -> None:
    """Start the web app: for you alone, or with --team for the network."""
    from exoveil_app import settings
    from exoveil_app.server.addresses import EVERYWHERE, host_of, is_loopback
    from exoveil_app.server.launching import SITE, launch

    if bool(certificate) != bool(key):
        raise InputError("--certificate and --key go together.")
    if certificate and http:
        raise InputError("--http serves without a certificate. Leave out one of the two.")
    if url:
        if not (url.startswith(("http://", "https://")) and host_of(url)):
            raise InputError("--url must start with https:// or http://, and name a host.")
        os.environ["EXOVEIL_URL"] = url
    if team:
        os.environ["EXOVEIL_TEAM"] = "1"
    if http:
        os.environ["EXOVEIL_HTTP"] = "1"
    address = address or (EVERYWHERE if team else "127.0.0.1")
    if settings.team():
        from exoveil_app.storage import workspace

        workspace.database()  # refuse now, if it cannot be used
    if certificate and key:
        _check_pair(certificate, key)
    elif not (is_loopback(address) or settings.plain_http()):
        from exoveil_app.server import certificates

        certificate, key = certificates.own(host_of(settings.public_url() or ""))
    launch(
        SITE / "app.py",
        address=address,
        browser=browser,
        port=port,
        sslCertFile=certificate,
        sslKeyFile=key,
    )


def _check_pair(certificate: Path, key: Path) -> None:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except ssl.SSLError:
        raise InputError(f"{certificate} and {key} are no PEM certificate and its key.") from None
