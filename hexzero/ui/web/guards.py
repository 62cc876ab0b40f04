"""Limits on requests, and errors as short messages."""

from collections.abc import Collection, Sequence

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hexzero.ui.web.store import StoreError

MAX_BODY_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Limits:
    """Counts a body as it arrives, as its stated length may be missing or false."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, f"the request is larger than {MAX_BODY_BYTES >> 20} MB")
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app(scope, counted, with_headers)


class _Shared:
    """Lets pages from `origins` call `paths`, and nothing else of the server's."""

    def __init__(self, app: ASGIApp, origins: Collection[str], paths: Collection[str]) -> None:
        self._app, self._paths = app, paths
        # A public page must also ask leave to call a server on this machine or its network.
        self._shared = CORSMiddleware(app, origins, ["GET", "POST"], allow_private_network=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._shared if scope.get("path") in self._paths else self._app
        await app(scope, receive, send)


def share(app: FastAPI, origins: Collection[str], paths: Collection[str]) -> None:
    app.add_middleware(_Shared, origins=origins, paths=paths)


def _refusal(_: Request, error: Exception) -> JSONResponse:
    detail, status = str(error), 400
    if isinstance(error, RequestValidationError):
        problem, status = error.errors()[0], 422
        detail = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    elif isinstance(error, StoreError):
        detail, status = error.for_visitors, 507
    return JSONResponse({"detail": detail.encode(errors="replace").decode()[:300]}, status)


def guard(app: FastAPI, hosts: Sequence[str]) -> None:
    """`hosts` keeps a web page from reaching a loopback server through a name of its own."""
    app.add_middleware(_Limits)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.add_exception_handler(ValueError, _refusal)
    app.add_exception_handler(RequestValidationError, _refusal)
