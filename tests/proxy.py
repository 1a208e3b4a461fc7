"""A real nginx on loopback, with the configuration that the manual gives."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.running import CHECKOUT, started

# One process, which writes nowhere but in its folder.
AROUND = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        {location}
    }}
}}
"""


def openssl_certificate(folder):
    """The files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=exoveil -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    return certificate, key


@contextmanager
def nginx(folder, port, *, to_port):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("needs nginx")
    manual = (CHECKOUT / "docs/serving.md").read_text()
    (location,) = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    location = location.replace(":8501", f":{to_port}")
    certificate, key = openssl_certificate(folder)
    configuration = AROUND.format(port=port, certificate=certificate, key=key, location=location)
    (folder / "nginx.conf").write_text(configuration)
    with started([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port):
        yield
