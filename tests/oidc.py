"""An OpenID Connect provider on loopback, which signs in whoever `claims` describes."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey


@contextmanager
def serving_provider():
    state, key = (
        SimpleNamespace(claims={}, gives_tokens=True),
        RSAKey.generate_key(2048, {"kid": "only"}),
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            if url.path == "/authorize":
                state.asked = dict(parse_qsl(url.query))
                back = urlencode({"code": "code", "state": state.asked["state"]})
                self.send_response(302)
                self.send_header("Location", f"{state.asked['redirect_uri']}?{back}")
                self.end_headers()
            elif url.path == "/keys":
                self.answer(KeySet([key]).as_dict(private=False))
            else:
                paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token"}
                paths |= {"jwks_uri": "/keys", "issuer": ""}
                self.answer({name: state.url + path for name, path in paths.items()})

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if not state.gives_tokens:
                self.send_error(503)
                return
            now = int(time.time())
            claims = {"iss": state.url, "sub": "1", "aud": "exoveil", "iat": now, "exp": now + 600}
            claims |= {"nonce": state.asked["nonce"]} | state.claims
            token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, key)
            self.answer({"access_token": "access", "token_type": "Bearer", "id_token": token})

        def answer(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        state.url = f"http://127.0.0.1:{server.server_port}"

        def stop():
            server.shutdown()
            server.server_close()

        state.stop = stop
        try:
            yield state
        finally:
            stop()
