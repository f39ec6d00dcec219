"""A transport on which respx fakes REST services, while JSON-RPC still reaches the sandboxes."""

import httpx
import respx

FAKE_URL = "http://127.0.0.1:1"


def fake_source(path=""):
    """The `[sources.NAME]` table of a service that is faked under this path."""
    return {"url": FAKE_URL + path, "requests_per_second": 0}


class RestFakes(httpx.AsyncHTTPTransport):
    """Add routes to `router`. A request to FAKE_URL that matches no route raises."""

    def __init__(self):
        super().__init__()
        self.router = respx.Router(base_url=FAKE_URL)

    @property
    def requests(self):
        return [call.request for call in self.router.calls]

    async def handle_async_request(self, request):
        if request.url.port == httpx.URL(FAKE_URL).port:
            return await self.router.async_handler(request)
        return await super().handle_async_request(request)
