"""A viser server that only its own page can talk to.

By itself viser takes a WebSocket from any site that the browser has open, and its client obeys any server
that the address's query names. It has no hook for either, so the guard goes into its call to `serve`.
"""

import io
import ipaddress
import secrets
import socket
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from camcue_ros.errors import CamCueError, SettingError

_HEADERS = {
    # The client is one file that unpacks its own scripts. It may load nothing else, nor be framed.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_Serving = Callable[[ServerConnection, Request], Response | None]


class Guard:
    """On loopback the address's host must be a loopback name. Elsewhere its path must be a secret key."""

    def __init__(self, address: str) -> None:
        """`address` is the IP address that is listened on."""
        listening = ipaddress.ip_address(address)
        self._is_loopback = listening.is_loopback
        literal = f"[{address}]" if listening.version == 6 else address
        self.host = socket.gethostname() if listening.is_unspecified else literal
        self.path = "/" if self._is_loopback else f"/{secrets.token_urlsafe(16)}/"

    def respond(self, serving: _Serving, connection: ServerConnection, request: Request) -> Response | None:
        """As websockets' `process_request`: None lets the WebSocket open."""
        path, _, query = request.path.partition("?")
        host, origin = (",".join(request.headers.get_all(name)).lower() for name in ("Host", "Origin"))
        is_socket = "Upgrade" in request.headers
        is_own = origin in (f"http://{host}", f"https://{host}")
        if not self._is_our_address(host, path) or (is_socket and not is_own):
            return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that `camcue view` printed.\n")
        if query:
            response: Response | None = connection.respond(HTTPStatus.SEE_OTHER, "")
            extra = {"Location": self.path}
        else:
            request.path = "/"
            response, extra = serving(connection, request), _HEADERS
        if response is not None:
            response.headers.update(extra)
        return response

    def _is_our_address(self, host: str, path: str) -> bool:
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if self._is_loopback and name not in (*_LOOPBACK_NAMES, self.host):
            return False  # another site's name that has been pointed at this machine
        given, key = (each.rstrip("/").encode(errors="replace") for each in (path, self.path))
        return secrets.compare_digest(given, key)


def guarded_server(host: str, port: int) -> tuple[viser.ViserServer, str]:
    """The running server, and the address to open."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None
    address, port = listener.getsockname()[:2]
    guard = Guard(address)

    def guarded_serve(handler: Any, *_: object, process_request: _Serving, **options: Any) -> Any:
        respond = partial(guard.respond, process_request)
        return serve(handler, sock=listener, process_request=respond, **options)

    # Its banner would give an address without the key.
    with (
        patch("websockets.asyncio.server.serve", wraps=guarded_serve) as hook,
        redirect_stdout(io.StringIO()),
    ):
        server = viser.ViserServer("127.0.0.1", 0, verbose=False)
    if not hook.called:
        server.stop()
        listener.close()
        raise CamCueError(f"viser {viser.__version__} cannot be guarded against other sites. Install 1.1.1.")
    return server, f"http://{guard.host}:{port}{guard.path}"
