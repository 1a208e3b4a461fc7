"""The gate of a real server. Wherever that listens, these clients connect to 127.0.0.1."""

import os
import re
import signal
import ssl
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
import requests
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from exoveil_app.access import Role, owner
from exoveil_app.server import certificates, gate
from exoveil_app.workflows.team import membership
from tests.oidc import serving_provider
from tests.proxy import openssl_certificate
from tests.running import (
    CHECKOUT,
    EXOVEIL,
    PATIENCE_SECONDS,
    STREAMLIT_RUN,
    free_port,
    invited,
    owners_link,
    printed,
    run,
    serving,
    started,
    wait_until_listening,
)

APP = CHECKOUT / "app.py"
TEAM = [EXOVEIL, "app", "--team", "--no-browser", "--address=127.0.0.1"]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def gets_a_socket(address, **headers):
    try:
        with connect(
            f"ws{address[4:]}/_stcore/stream", additional_headers=headers, open_timeout=99
        ):
            return True
    except InvalidStatus:
        return False


def mode_of(file):
    return file.stat().st_mode & 0o777


def cookie_of(session):
    return "; ".join(f"{name}={value}" for name, value in session.cookies.items())


def owners_browser(address):
    browser = requests.Session()
    assert browser.get(address).status_code == 401
    assert browser.get(owners_link(address)).url == f"{address}/"
    return browser


@pytest.mark.parametrize("from_checkout", [False, True], ids=["exoveil app", "streamlit run"])
def test_alone_only_the_owner_gets_in_and_nothing_forwarded(from_checkout):
    with serving(from_checkout=from_checkout) as address:
        browser = owners_browser(address)
        cookie = cookie_of(browser)
        assert browser.get(f"{address}/vet").status_code == 200
        assert gets_a_socket(address, Origin=address, Cookie=cookie)
        for wrong in ({}, {"Cookie": cookie[:-1]}, {"Cookie": cookie.partition("=")[0] + "="}):
            for path in ("/vet", "/media/x.csv", "/_stcore/upload_file/x/y", "/join/", "/join/é"):
                assert requests.get(address + path, headers=wrong).status_code == 401
            assert not gets_a_socket(address, **wrong)
        for header in ("X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-IP", "Via"):
            assert "--team" in browser.get(address, headers={header: "127.0.0.1"}).text
            assert not gets_a_socket(address, Cookie=cookie, **{header: "127.0.0.1"})
        for header in ({"Host": "rebound.invalid"}, {"Origin": "https://proxy.invalid"}):
            assert browser.get(f"{address}/media/x", headers=header).status_code == 403


@pytest.mark.parametrize(("mode", "stays_in"), [(0o600, True), (0o644, False)])
def test_a_restart_ends_the_link_and_keeps_the_cookie_if_it_is_secret(home, mode, stays_in):
    with serving() as address:
        browser, path = owners_browser(address), owners_link(address).removeprefix(address)
    assert (mode_of(home), mode_of(home / "owner.key")) == (0o700, 0o600)
    (home / "owner.key").chmod(mode)
    with serving() as address:  # on another port, as is a tunnel's end
        assert requests.get(address + path).status_code == 401
        assert browser.get(address + path).ok is stays_in


def test_the_link_is_in_no_argument_or_log_that_others_can_read(home, tmp_path, monkeypatch):
    arguments, port = tmp_path / "arguments", free_port()
    os.mkfifo(arguments)
    monkeypatch.setenv("BROWSER", f"sh -c 'echo \"$0\" > {arguments}' %s")
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "false")
    monkeypatch.setenv("HOME", str(tmp_path))
    reading, writing = os.pipe()
    with started([EXOVEIL, "app", f"--port={port}"], port, stdout=writing):
        page = Path(arguments.read_text().strip().removeprefix("file://"))
        link, log = (home / "link.txt").read_text(), os.read(reading, 9999).decode()
        assert link in page.read_text()
        assert requests.get(link).ok
        assert "/join/" not in log
        assert str(home / "link.txt") in log
        assert mode_of(page) == mode_of(home / "link.txt") == 0o600


def test_ctrl_c_is_no_failure():
    port = free_port()
    command = [EXOVEIL, "app", "--no-browser", f"--port={port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            wait_until_listening(server, port)
            assert requests.get(f"http://127.0.0.1:{port}/_stcore/health").ok
        finally:
            server.send_signal(signal.SIGINT)
        assert "Aborted" not in server.stderr.read()
    assert server.returncode == 0


@pytest.mark.parametrize(
    ("command", "variables", "configuration"),
    [
        ([EXOVEIL, "app", "--no-browser", "--team", "--http"], {"EXOVEIL_HTTP": ""}, None),
        ([EXOVEIL, "app", "--no-browser", "--address=0.0.0.0"], {}, None),
        ([*STREAMLIT_RUN, APP, "--server.address=0.0.0.0"], {}, None),
        ([*STREAMLIT_RUN, APP, "--server.address="], {}, None),
        ([*STREAMLIT_RUN, APP], {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}, None),
        ([*STREAMLIT_RUN, "app.py"], {}, '[server]\naddress = "0.0.0.0"'),
        ([*STREAMLIT_RUN, "app.py"], {}, ""),
    ],
    ids=["--team", "--address", "flag", "empty", "variable", "file", "no setting"],
)
def test_beyond_loopback_it_needs_sign_in_and_prints_the_leads_link(
    command, variables, configuration, tmp_path, monkeypatch
):
    port = free_port()
    for name, value in (
        {"STREAMLIT_SERVER_PORT": str(port), "EXOVEIL_HTTP": "1"} | variables
    ).items():
        monkeypatch.setenv(name, value)
    if configuration is not None:
        (tmp_path / "app.py").write_text(APP.read_text())
        (tmp_path / ".streamlit").mkdir()
        quiet = "[logger]\nhideWelcomeMessage = true\n"  # or Streamlit would ask the internet
        (tmp_path / ".streamlit/config.toml").write_text(quiet + configuration)
    with (
        (tmp_path / "log").open("w") as log,
        started(command, port, cwd=tmp_path, stdout=log) as address,
    ):
        assert requests.get(f"{address}/vet?candidate=1").status_code == 401
        assert not gets_a_socket(address)
        (path,) = re.findall(rf":{port}(/join/\w+)", (tmp_path / "log").read_text())
        assert requests.get(address + path).url == f"{address}/team"
        assert mode_of(tmp_path / "log") == 0o600


def test_another_web_server_is_found_out_by_its_socket():
    """Streamlit's settings say 127.0.0.1 here, and are wrong."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "app:app", "--host=0.0.0.0", f"--port={port}"]
    with started(command, port, cwd=CHECKOUT) as address:
        assert requests.get(address).status_code == 401


def test_a_teams_gate(monkeypatch):
    """Behind a proxy, under a path, at a second start."""
    lead, port = membership.first_lead(), free_port()
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "exoveil")
    with started([*TEAM, f"--port={port}"], port) as address:
        address += "/exoveil"
        assert requests.get(f"{address}/_stcore/health").ok
        assert "/join/" not in printed(address)
        for path in ("", "/media/x.csv", "/_stcore/metrics", "/join/", "/join/wrong", "/sign-in"):
            assert requests.get(address + path).status_code == 401
        upload = f"{address}/_stcore/upload_file/session/file"
        assert requests.put(upload, b"data").status_code == 401

        proxied = {"Host": "exoveil.invalid", "X-Forwarded-Proto": "https"}
        joined = requests.get(lead.link(address), headers=proxied, allow_redirects=False)
        assert joined.headers["Location"] == "/exoveil/team"
        cookie, *attributes = joined.headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/exoveil"} <= set(attributes)
        assert requests.get(f"{address}/vet", headers=proxied | {"Cookie": cookie}).ok
        assert gets_a_socket(address, Cookie=cookie, Via="proxy")
        requests.post(f"{address}/sign-out", headers={"Cookie": cookie})
        assert not gets_a_socket(address, Cookie=cookie)

        viewer = requests.Session()
        assert viewer.get(invited("viewer-1", Role.VIEWER).link(address)).ok
        assert "needs a vetter" in viewer.put(upload, b"data").text
        assert gets_a_socket(address, Cookie=cookie_of(viewer))
        membership.revoke("viewer-1", by=owner())
        assert viewer.get(f"{address}/media/x.csv").status_code == 401
        assert not gets_a_socket(address, Cookie=cookie_of(viewer))


def presented(port):
    return ssl.get_server_certificate(("127.0.0.1", port))


@pytest.mark.parametrize("option", ["--team", "--address=0.0.0.0"])
def test_a_network_gets_https_with_a_certificate_that_is_kept(option, home):
    port, trusted = free_port(), str(home / "certificate.pem")
    command = [EXOVEIL, "app", "--no-browser", f"--port={port}", option]
    with started(command, port) as plain:
        address, first = f"https://127.0.0.1:{port}", presented(port)
        assert requests.get(address, verify=trusted).status_code == 401
        with pytest.raises(requests.ConnectionError):
            requests.get(plain)
        assert sha256(ssl.PEM_cert_to_DER_cert(first)).digest().hex(":").upper() in printed(plain)
        (path,) = re.findall(rf"https://\S+:{port}(/join/\w+)", printed(plain))
        page = requests.get(address + path, verify=trusted)
        assert page.url == f"{address}/team"
        assert "Secure" in page.history[0].headers["Set-Cookie"]
    assert mode_of(home / "certificate.key") == 0o600
    with started(command, port):
        assert presented(port) == first


def test_a_certificate_is_made_anew_only_when_it_no_longer_serves(home, monkeypatch):
    def made(host=None):
        return certificates.own(host)[0].read_text()

    first = made()
    assert made() == made("localhost") == first
    seen = [first, made("münster.example.org")]
    assert made() == made("münster.example.org") == seen[-1]
    (home / "certificate.key").chmod(0o644)
    seen.append(made())
    (home / "certificate.pem").write_text("cut sh")
    seen.append(made())
    monkeypatch.setattr(certificates, "RENEWED_WITHIN", certificates.LASTS)
    assert len({*seen, made()}) == 5


def test_a_certificate_of_ones_own(tmp_path):
    (certificate, key), port = openssl_certificate(tmp_path), free_port()
    assert "no PEM" in run("app", "--certificate", key, "--key", key).stderr
    with started([*TEAM, f"--port={port}", "--certificate", certificate, "--key", key], port):
        link = invited("vetter-1", Role.VETTER).link(f"https://127.0.0.1:{port}")
        page = requests.get(link, verify=str(certificate))
    assert page.ok
    assert "Secure" in page.history[0].headers["Set-Cookie"]


def test_streamlit_run_serves_no_network_in_clear_unasked():
    command = [*STREAMLIT_RUN, APP, "--server.address=0.0.0.0", f"--server.port={free_port()}"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.endswith(f"{gate.NEEDS_HTTPS}\n")


@pytest.mark.parametrize(
    ("scheme", "chosen", "status"), [("http", "", 403), ("http", "1", 401), ("https", "", 401)]
)
def test_nor_does_another_web_server(scheme, chosen, status, monkeypatch):
    monkeypatch.setenv("EXOVEIL_TEAM", "1")
    monkeypatch.setenv("EXOVEIL_HTTP", chosen)
    scope = {"type": "http", "headers": [], "query_string": b"", "server": ("192.0.2.1", 80)}
    answer = gate.keep_workspace(HTTPConnection(scope | {"scheme": scheme}), "/")
    assert answer.status_code == status


@pytest.fixture
def oidc(tmp_path):
    """A provider, a browser, a server's address, and a press of its sign-in button."""
    membership.invite("vetter-1", email="vetter-1@example.org", by=owner())
    port, browser = free_port(), requests.Session()
    with serving_provider() as provider:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit/secrets.toml").write_text(f"""
            [auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "{"secret" * 8}"
            client_id = "exoveil"
            client_secret = "secret"
            server_metadata_url = "{provider.url}/.well-known/openid-configuration"
        """)
        with started([*TEAM, f"--port={port}"], port, cwd=tmp_path) as address:

            def sign_in(**claims):
                provider.claims = claims
                page = browser.get(f"{address}/vet?candidate=7").text
                (button,) = re.findall(r'href="(/sign-in[^"]+)', page)
                return browser.get(address + button.replace("&amp;", "&"))

            yield provider, browser, address, sign_in


def test_oidc_admits_invited_and_verified_addresses_only(oidc):
    _, browser, address, sign_in = oidc
    stranger = sign_in(email="<i>@example.org", email_verified=True)
    assert "&lt;i&gt;@example.org is not in this team" in stranger.text
    for unverified in ({"email_verified": False}, {}):
        assert "no verified" in sign_in(email="vetter-1@example.org", **unverified).text
    assert not gets_a_socket(address, Cookie=cookie_of(browser))

    page = sign_in(email="Vetter-1@example.org", email_verified=True)
    assert (page.status_code, page.url) == (200, f"{address}/vet?candidate=7")
    assert gets_a_socket(address, Cookie=cookie_of(browser))
    assert "Open your own link" in browser.post(f"{address}/sign-out").text
    membership.revoke("vetter-1", by=owner())
    assert sign_in(email="vetter-1@example.org", email_verified=True).status_code == 401


def test_a_provider_that_is_down_is_named_and_links_still_work(oidc):
    provider, browser, address, sign_in = oidc
    provider.gives_tokens = False
    assert "provider did not finish" in sign_in().text
    provider.stop()
    page = sign_in()
    assert page.status_code == 503
    assert "provider does not answer" in page.text
    assert browser.get(membership.new_link("vetter-1", by=owner()).link(address)).ok
    assert gets_a_socket(address, Cookie=cookie_of(browser))
