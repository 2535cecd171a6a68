"""Serves the page and its data with Tornado, in a thread of its own. It answers GET and nothing else."""

import asyncio
import ipaddress
import logging
import mimetypes
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.web import Application, HTTPError, RequestHandler, StaticFileHandler

from edgerad.core.live.view.feed import Feed
from edgerad.core.model.loading import Model
from edgerad.core.support.addresses import LOOPBACK, listening_socket, parse_address

VIEW_PORT = 8991
PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_MOST_CONNECTIONS = 64  # so that browsers cannot use up the files that sinks and clips need
_TIMEOUT_S, _REQUEST_BYTES = 20, 2**16


class ViewServer:
    def __init__(self, where: str, status: Callable[[], dict[str, Any]], model: Callable[[], Model]) -> None:
        self.feed, self.status, self.model = Feed(), status, model
        listener, address = listening_socket(parse_address(where, {"http": VIEW_PORT}))
        listener.setblocking(False)
        bound = ipaddress.ip_address(listener.getsockname()[0])
        self.url = f"{address._replace(host=LOOPBACK) if bound.is_unspecified else address}/"
        self._is_local = bound.is_loopback
        own = socket.gethostname().lower()
        self._names = {"localhost", address.host, *(() if self._is_local else (own, f"{own}.local"))}
        logging.getLogger("tornado").setLevel(logging.ERROR)  # a bad request is not the operator's business
        self._loop, self._closed = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=[listener], name="view", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join(0.2)

    def is_own(self, host: str) -> bool:
        """Whether a Host header names this server. Any other name may be a stranger's, pointed here."""
        try:
            return ipaddress.ip_address(host.strip("[]")).is_loopback or not self._is_local
        except ValueError:
            return host in self._names

    def _run(self, listener: socket.socket) -> None:
        self._loop.run_until_complete(self._serve(listener))
        self._loop.close()

    async def _serve(self, listener: socket.socket) -> None:
        routes: list[Any] = [
            ("/news", _News),
            ("/", _Index),
            (r"/(\w+)/data/([\w.-]+)", _Data),
            (r"/([\w.-]+)", _Page, {"path": str(PAGE)}),
        ]
        for name, panel in self.feed.panels.items():
            routes.append((rf"/{name}/([\w.-]+)", _Page, {"path": str(panel.folder)}))
        application = Application(routes, view=self, log_function=lambda handler: None)
        limits = dict.fromkeys(("idle_connection_timeout", "body_timeout"), _TIMEOUT_S)
        server = _Server(application, max_buffer_size=_REQUEST_BYTES, **limits)
        server.add_sockets([listener])
        await self._closed.wait()
        server.stop()
        await server.close_all_connections()


class _Server(HTTPServer):
    """A new connection past the limit closes the oldest, so stalled browsers cannot shut others out."""

    def initialize(self, *arguments: Any, **options: Any) -> None:
        super().initialize(*arguments, **options)
        self._streams: list[Any] = []

    def handle_stream(self, stream: Any, address: Any) -> None:
        self._streams = [*(known for known in self._streams if not known.closed()), stream]
        if len(self._streams) > _MOST_CONNECTIONS:
            self._streams[0].close()
        super().handle_stream(stream, address)


class _Guarded(RequestHandler):
    @property
    def view(self) -> ViewServer:
        return self.settings["view"]

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        request = self.request
        origin = request.headers.get("Origin")
        if not self.view.is_own(request.host_name) or origin not in (None, f"http://{request.host}"):
            raise HTTPError(403, reason="Open the view directly, by the board's address or its own name")


class _Page(_Guarded, StaticFileHandler):
    pass


class _Index(_Guarded):
    def get(self) -> None:
        panels = self.view.feed.panels.items()
        self.render(str(PAGE / "index.html"), panels={name: p.folder / "panel.html" for name, p in panels})


class _News(_Guarded):
    def get(self) -> None:
        feed, model = self.view.feed, self.view.model()
        known = {name: self.get_argument(name) for name in self.request.arguments}
        panel = feed.of_task.get(model.task)
        try:
            news = panel.news(known) if panel else {}
        except ValueError:
            raise HTTPError(400) from None
        about = {"runtime": feed.name, "task": model.task, "panel": panel and panel.name}
        pfa = getattr(model.new_decision(), "pfa", None)
        self.write({"status": self.view.status(), "pfa": pfa, **about, **news})

    def compute_etag(self) -> None:
        return None


class _Data(_Guarded):
    def get(self, panel: str, name: str) -> None:
        panels = self.view.feed.panels
        if panel not in panels or (content := panels[panel].file(name)) is None:
            raise HTTPError(404)
        self.set_header("Content-Type", mimetypes.guess_type(name)[0] or "application/octet-stream")
        self.write(content)  # a dict goes as JSON
