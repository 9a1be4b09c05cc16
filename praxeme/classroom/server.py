"""Serving the classroom on the loopback interface."""

import errno
import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from praxeme.classroom.app import create_app
from praxeme.core.errors import InputError
from praxeme.experiments.lessons.manager import LessonManager

HOST = "127.0.0.1"


def run_server(directory: Path, port: int, seed: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `on_ready` receives the URL once the socket is listening."""
    with create_listener(port) as listener, closing(LessonManager(directory, seed)) as manager:
        port = listener.getsockname()[1]
        server = create_server(manager, port)
        # Each response waits several switch intervals for the learner thread to release the GIL.
        sys.setswitchinterval(0.0005)
        on_ready(f"http://{HOST}:{port}")
        with suppress(KeyboardInterrupt):
            server.run([listener])


def create_server(manager: LessonManager, port: int) -> uvicorn.Server:
    """Create a server that logs only warnings, to run on a socket from `create_listener`."""
    config = uvicorn.Config(
        create_app(manager, port),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
    )
    return uvicorn.Server(config)


def create_listener(port: int) -> socket.socket:
    """Create a listening socket on the loopback address. Port 0 selects any free port."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "may not be used"
        hint = "Choose another with --port, or pass --port 0 for any free one."
        raise InputError(f"Port {port} {cause}. {hint}") from None
    # Inherited by connections. Otherwise Nagle's algorithm delays each response body by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
