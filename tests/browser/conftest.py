import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.chat import running_tick, says
from tests.support.environment import program

ONLY_LOOPBACK = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Not for the session: while Playwright runs, its event loop shuts out every other.
@pytest.fixture(scope="module")
def browser():
    executable = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=ONLY_LOOPBACK)


@pytest.fixture
def page(browser):
    """On a small phone. An uncaught error or a breach of the page's policy fails the test."""
    context = browser.new_context(
        viewport={"width": 360, "height": 740}, permissions=["clipboard-read", "clipboard-write"]
    )
    faults = []
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda line: is_breach(line.text) and faults.append(line.text))
    yield context.new_page()
    context.close()
    assert faults == []


def is_breach(text):
    return "Content Security Policy" in text and "frame-ancestors" not in text


@pytest.fixture(scope="module")
def chat():
    with running_tick() as chat:
        yield chat


@pytest.fixture
def slow_model():
    """(Chat, an event): the model says nothing until the event is set."""
    may_speak = threading.Event()

    def script(_):
        may_speak.wait(30)
        return says("Several early buyers look connected.")

    with running_tick(with_model=True) as chat:
        chat.model.script = script
        yield chat, may_speak
        may_speak.set()
