"""What a person does on the page, and a proxy to put in front of Tick."""

import httpx
from playwright.sync_api import expect
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

PREFIX = "/apps/crypto"


def url_of(chat):
    return str(chat.http.base_url.join("/tick"))


def send(page, message):
    expect(page.locator("#send")).to_be_enabled()
    page.get_by_label("Your message").fill(message)
    page.get_by_label("Your message").press("Enter")


def answered(page):
    expect(page.locator("#send")).to_have_text("Ask")
    return page.locator(".answer").last


def ask(page, url, message):
    page.goto(url)
    send(page, message)
    return answered(page)


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def stored(page):
    return page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")


def fits(page):
    return page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")


class Proxy:
    """Serves Tick under a path prefix. With `cut_after`, it drops a stream after that text."""

    def __init__(self, chat):
        self._upstream = chat.http.base_url
        self.cut_after = None

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return None
        request = Request(scope, receive)
        if not scope["path"].startswith(f"{PREFIX}/"):
            return await Response(status_code=404)(scope, receive, send)
        url = self._upstream.join(scope["path"].removeprefix(PREFIX))
        asked = {"headers": request.headers.raw, "content": await request.body()}
        async with (
            httpx.AsyncClient(verify=False, timeout=30) as client,
            client.stream(request.method, url, **asked) as reply,
        ):
            relayed = StreamingResponse(self._body(reply), reply.status_code, reply.headers)
            return await relayed(scope, receive, send)

    async def _body(self, reply):
        seen = b""
        async for chunk in reply.aiter_raw():
            sent, seen = len(seen), seen + chunk
            if self.cut_after and self.cut_after in seen:
                yield seen[sent : seen.index(self.cut_after) + len(self.cut_after)]
                raise ConnectionAbortedError
            yield chunk
