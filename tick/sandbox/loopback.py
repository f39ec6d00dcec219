"""Serves an ASGI app on this machine for as long as a block runs."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn


@contextmanager
def serve(app: Callable[..., Any]) -> Iterator[str]:
    """Start the app, and yield its base URL, without a final slash."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    # Without the protocol named, asyncio leaves Nagle's delay on for each connection.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=_run, args=(server, listener), daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.005)
                if not thread.is_alive():
                    raise RuntimeError("the app failed to start")
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    # uvicorn exits when a lifespan fails; `serve` reports that in the caller's thread.
    with suppress(SystemExit):
        server.run([listener])
