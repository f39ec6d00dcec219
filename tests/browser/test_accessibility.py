import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import ask, click, fits, url_of
from tests.support.chat import risky_mint
from tests.visuals import results
from tick.domain.result import ToolResult
from tick.visuals.charts import charts_of


def assert_accessible(page, within=None):
    """In light and dark, and with no sideways scrolling."""
    for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, within, options | {"resultTypes": ["violations"]})
        faults = [
            (scheme, violation["id"], node["html"][:200], node["failureSummary"])
            for violation in found.response["violations"]
            for node in violation["nodes"]
        ]
        assert faults == []
    assert fits(page)


@pytest.fixture
def page(page):
    """Tall, since axe cannot judge the contrast of what is scrolled out of sight."""
    page.set_viewport_size({"width": 360, "height": 3_000})
    return page


def test_the_chat(page, chat):
    page.goto(url_of(chat))
    expect(page.locator("#welcome")).to_be_visible()
    assert_accessible(page)
    ask(page, url_of(chat), f"are {results.bundled_launch()[0]} and {risky_mint()} safe?")
    page.locator(".bubble").first.click()
    assert_accessible(page)
    click(page.locator(".deck", has_text="MAGPIE"), "Launch")
    page.locator(".headline .figure").first.click()
    assert_accessible(page, ".deck, .source")
    click(page, "Delete")
    assert_accessible(page)


def test_the_receipt_with_the_other_charts(page, chat):
    calculated = chat.http.post("/v1/tools/financial_calc", json=results.SAVINGS).json()
    others = [ToolResult(**calculated), results.funding(3, -1, 8), results.wallet_rows()]
    answer = chat.ask(risky_mint())
    receipt = chat.http.get(f"/v1/answers/{answer['id']}").json()
    receipt["answer"]["visuals"] += [
        chart.model_dump(mode="json") for own in others for chart in charts_of(own, "r9")
    ]
    page.route("**/v1/answers/*", lambda route: route.fulfill(json=receipt))
    page.goto(f"{url_of(chat)}/receipts/{answer['id']}")
    expect(page.locator(".series li")).to_contain_text(["$795.86", "$126.83", "-$387.29", "8%"])
    expect(page.locator(".bars li")).to_contain_text(["75%", "Not known"])
    assert_accessible(page)
    click(page, "Approvals")
    expect(page.locator(".rows li").first).to_contain_text("High risk")
    assert_accessible(page, ".rows")
