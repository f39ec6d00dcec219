"""The page at /tick and its files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from tick.config.settings import Settings

_STATIC = Path(__file__).parent / "static"
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Suggestion:
    label: str
    message: str


_STARTERS = [
    Suggestion(question, question)
    for question in ("Is USDC safe?", "What is a honeypot?", "What can you do?")
]


def widget_routes(settings: Settings, demo: Sequence[Suggestion]) -> list[BaseRoute]:
    async def page(_: Request) -> Response:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    async def setup(_: Request) -> Response:
        suggestions = [asdict(suggestion) for suggestion in demo or _STARTERS]
        return JSONResponse({"demo": bool(demo), "suggestions": suggestions})

    return [
        Route("/", RedirectResponse("tick"), methods=["GET"]),
        Route("/tick", page),
        Route("/tick/setup", setup),
        Mount("/tick/static", StaticFiles(directory=_STATIC)),
    ]
