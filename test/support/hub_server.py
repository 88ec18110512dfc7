"""A stand-in for the Hugging Face hub, on a free loopback port, whose weights can be held back."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

COMMIT = "c0" * 20


@contextmanager
def hub_server(files):
    """Any repository but an "absent" one holds `files`, which are bytes by name. Weights wait for `gate`."""
    hub = SimpleNamespace(gate=threading.Event(), sending=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_headers(self.content())

        def do_GET(self):
            self.send_headers(content := self.content())
            if self.path.endswith((".safetensors", ".pt")):
                hub.sending.set()
                hub.gate.wait(120)
            with suppress(ConnectionError):
                self.wfile.write(content or b"")

        def content(self):
            path = urlsplit(self.path).path
            if "absent" in path:
                return None
            if "/resolve/" in path:
                return files.get(path.rpartition("/")[2])
            if "/tree/" in path:
                listed = [
                    {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for name, data in files.items()
                ]
                return json.dumps(listed).encode()
            siblings = [{"rfilename": name} for name in files]
            return json.dumps({"id": "some/model", "sha": COMMIT, "siblings": siblings}).encode()

        def send_headers(self, content):
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"")))
            self.send_header("ETag", hashlib.sha1(content or b"").hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            hub.gate.set()
            server.shutdown()
