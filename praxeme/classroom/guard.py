"""ASGI middleware that rejects cross-origin and oversized requests to the local server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 64 * 1024

_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class SameOriginMiddleware:
    """Rejects a request unless its Host and Origin are this server's, and adds security headers.

    The Host check prevents DNS rebinding, and the Origin check cross-site request forgery.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        # Browsers omit the default port.
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        is_lifespan = scope["type"] == "lifespan"
        error = None if is_lifespan else self._find_error(Headers(scope=scope), scope["path"])
        app = JSONResponse({"error": error[1]}, error[0]) if error else self._app
        await app(scope, receive, send_with_headers)

    def _find_error(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            return 403, f"The classroom answers only at http://{self._hosts[0]}."
        # Images and links send no Origin. A cross-site link may open only the path "/".
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        is_same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        if not is_same_origin or (is_cross_site and path != "/"):
            return 403, "The classroom takes requests only from its own page."
        length = int(headers.get("content-length", 0))
        if length > MAX_REQUEST_BYTES or "transfer-encoding" in headers:
            return 413, f"Expected a Content-Length of at most {MAX_REQUEST_BYTES:,} bytes."
        return None
