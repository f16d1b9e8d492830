"""Keeps out every caller but the one who was given the URL."""

import hmac

from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

HOST = "127.0.0.1"


def error_response(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"error": message, "code": code}, status)


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = [f"{name}:{port}" for name in (HOST, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # Another name for this address is another site's, which has rebound it.
        if host not in self._hosts:
            return error_response(403, "wrong_host", f"Address this server as {self._hosts[0]}.")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return error_response(403, "wrong_origin", "Only the steering page may call this.")
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        in_url = QueryParams(scope["query_string"]).get("token", "")
        given = bearer.strip() if scheme.lower() == "bearer" else in_url
        if not hmac.compare_digest(given.encode(), self._token):
            return error_response(
                401, "wrong_token", "Use the token in the URL that `turnproof-ref serve` printed."
            )
        return None
