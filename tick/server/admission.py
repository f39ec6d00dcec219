"""Turns a request away before it costs anything: by host, origin, key, rate and load."""

import hmac
import ipaddress
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from tick.config.settings import Settings
from tick.server.errors import error_response
from tick.server.rate_limit import RateLimit

# A receipt's id and a conversation's id are their own keys.
_KEYLESS = ("/healthz", "/openapi.json", "/tick/", "/v1/answers/", "/v1/conversations/")


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, rate_limit: RateLimit) -> None:
        self._app = app
        self._server = settings.server
        self._rate_limit = rate_limit
        self._places = settings.limits.concurrent_turns
        keys = settings.environment.tick_api_keys
        self._keys = keys.get_secret_value().replace(",", " ").encode().split() if keys else []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/healthz":
            return await self._app(scope, receive, send)
        is_work = scope["method"] == "POST"
        try:
            self._check_host_and_origin(scope)
            key = self._valid_key(scope)
            if is_work or scope["path"].startswith("/v1/"):
                await self._rate_limit.admit(f"key{key}" if key is not None else _client(scope))
            if self._keys and key is None and self._needs_a_key(scope):
                challenge = {"www-authenticate": "Bearer"}
                raise HTTPException(401, "Send an API key as a bearer token.", challenge)
            if is_work and not self._places:
                raise HTTPException(503, "Tick is at capacity.", {"retry-after": "1"})
        except HTTPException as refusal:
            return await (await error_response(Request(scope), refusal))(scope, receive, send)
        self._places -= is_work
        try:
            return await self._app(scope, receive, send)
        finally:
            self._places += is_work

    def _check_host_and_origin(self, scope: Scope) -> None:
        """Else any page that the operator visits could spend their keys, by a plain form or by
        pointing its own name at this machine."""
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not self._is_own(_name_in(f"//{host}")):
            raise HTTPException(421, "This host name is not in server.allowed_hosts.")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if origin and scope["method"] != "GET":
            is_own = origin.partition("://")[2] == host
            behind_a_proxy = _name_in(origin) in self._server.allowed_hosts
            if not (is_own or behind_a_proxy or origin in self._server.allowed_origins):
                raise HTTPException(403, "This origin is not in server.allowed_origins.")

    def _is_own(self, name: str) -> bool:
        allowed = self._server.allowed_hosts
        if name in ("127.0.0.1", "localhost") or name in allowed or "*" in allowed:
            return True
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return False

    def _valid_key(self, scope: Scope) -> int | None:
        """Its position, so that the key itself is never used as a name."""
        if not self._keys:
            return None
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        given = token.strip().encode() if scheme.lower() == "bearer" else b""
        matches = [hmac.compare_digest(given, key) for key in self._keys]
        return matches.index(True) if any(matches) else None

    def _needs_a_key(self, scope: Scope) -> bool:
        path: str = scope["path"]
        if path in ("/", "/tick"):
            return scope["method"] == "POST" and not self._server.open_chat
        return not path.startswith(_KEYLESS)


@lru_cache(maxsize=256)
def _name_in(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _client(scope: Scope) -> str:
    """One IPv6 customer has a whole /64."""
    host: str = client[0] if (client := scope.get("client")) else ""
    if ":" in host:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(host)
            return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return host
