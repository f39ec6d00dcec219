"""Turns away work before it costs anything."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from tick.config.settings import Limits
from tick.server.errors import error_response


class Admission:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._rate = RateLimitItemPerMinute(limits.requests_per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["method"] == "POST":
            request = Request(scope)
            if refusal := self._refusal(request):
                app = await error_response(request, refusal)
        await app(scope, receive, send)

    def _refusal(self, request: Request) -> HTTPException | None:
        # Any page that the operator visits could otherwise spend their keys through a plain form.
        if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return HTTPException(403, "Pages on other sites may not post here.")
        client = request.client.host if request.client else ""
        if not self._rate.amount or self._limiter.hit(self._rate, client):
            return None
        wait = self._limiter.get_window_stats(self._rate, client).reset_time - time.time()
        return HTTPException(
            429,
            f"At most {self._rate.amount} requests a minute.",
            {"retry-after": str(max(1, math.ceil(wait)))},
        )
