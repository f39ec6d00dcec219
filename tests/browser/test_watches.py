from playwright.sync_api import expect

from tests.browser.driving import answered, ask, click, send, stored, url_of
from tests.browser.test_accessibility import assert_accessible
from tests.sandbox.changes import SolanaChanges
from tests.support.chat import running_tick
from tests.support.solana import solana_config, solana_sandbox
from tests.support.watching import NOTIFICATIONS, watching


def test_a_watch_alerts_once_in_any_tab_and_after_the_page_was_closed(page):
    changes, notified, context = SolanaChanges(solana_sandbox()), [], page.context
    seen, missed = changes.dev_sale(), changes.tax()
    context.expose_function("notified", lambda text: notified.append(text))
    context.add_init_script(NOTIFICATIONS)
    with running_tick(watching(solana_config(), per_client=2)) as chat:
        click(answer := ask(page, url_of(chat), seen.address), "Watch")
        expect(answer.get_by_role("button", name="Watching")).to_be_visible()
        answer = ask(page, url_of(chat), f"alert me if {missed.address} changes")
        expect(answer.get_by_role("button", name="Watching")).to_be_visible()
        click(answer := ask(page, url_of(chat), changes.owner().address), "Watch")
        expect(answer).to_contain_text("At most 2 watches")
        other = context.new_page()
        other.goto(url_of(chat))

        seen.happen()
        for tab in (page, other):
            expect(tab.locator(".alerted")).to_contain_text("rose from 0% to 1%")
            expect(tab).to_have_title("(1) Tick")
        other.close()
        page.goto("about:blank")
        missed.happen()
        page.goto(url_of(chat))
        expect(page).to_have_title("(2) Tick")
        click(page, "Watches: 2")
        rows = page.locator(".watches > ul > li")
        expect(rows.locator(".outcome")).to_have_text(["FLAGGED", "LOOKS OK"])
        expect(rows.locator("li")).to_contain_text(["Scheduled tax rose", "Sold by the dev"])
        assert [text.split(" Token")[0] for text in notified] == [
            "Tick alert",
            "Tick alert: FLAGGED",
        ]
        assert_accessible(page, "dialog.watches")

        with context.expect_page() as receipt:
            rows.last.get_by_role("link", name="Receipt").click()
        expect(receipt.value.locator(".headline")).to_contain_text("rose from 0% to 1%")
        watch_id = rows.first.get_by_role("button").get_attribute("id").removeprefix("stop-")
        click(rows.first, "Stop watching")
        expect(rows).to_have_count(1)
        assert chat.http.get(f"/v1/watches/{watch_id}").status_code == 404
        assert watch_id not in stored(page)
        click(page, "Close")
        expect(page).to_have_title("Tick")

    # With the server gone, the browser's memory of a clearance is not shown as one.
    click(page, "Watches: 1")
    expect(rows.locator(".outcome")).to_have_text("NOT YET")


def test_a_watch_that_a_message_stops_leaves_the_page(page):
    token = SolanaChanges(solana_sandbox()).tax().address
    with running_tick(watching(solana_config())) as chat:
        answer = ask(page, url_of(chat), f"watch {token}")
        expect(answer.get_by_role("button", name="Watching")).to_be_visible()
        send(page, "cancel my alert")
        expect(answered(page)).to_contain_text("I stopped watching")
        expect(page.get_by_role("button", name="Watching")).to_have_count(0)
