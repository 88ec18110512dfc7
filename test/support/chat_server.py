"""A stand-in for an OpenAI-compatible server, on a free loopback port."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def send(handler, body, status=200, **headers):
    handler.send_response(status)
    for name, value in {"Content-Length": len(body), **headers}.items():
        handler.send_header(name, str(value))
    handler.end_headers()
    handler.wfile.write(body)


def replying(reply):
    """A responder whose completion is `reply(prompt)`."""

    def respond(handler):
        text = reply(handler.body["messages"][0]["content"][-1]["text"])
        send(handler, json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    return respond


@contextmanager
def chat_server(respond):
    """Yields the base URL, and a list that gains each request's handler, with its `body`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(self)
            with suppress(ConnectionError):
                respond(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


@contextmanager
def refusing_url():
    """A port that is ours, so nobody else's, and does not listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"
