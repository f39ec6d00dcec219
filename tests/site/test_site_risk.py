import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.environment import check_of, local_settings, outcome, run_tool
from tests.support.rest import RestFakes, fake_source
from tick.agent.routing.lookups import linked_site
from tick.agent.routing.message import parse_message
from tick.config.settings import shipped_table
from tick.domain.errors import InputError
from tick.pasted.websites import find_sites, one_site
from tick.tools.brief import brief_of
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio
CONFIG = {"sources": {"metamask": fake_source("/mm"), "scamsniffer": fake_source("/ss")}}
METAMASK = {
    "blacklist": ["bad-one.com", "WWW.Shouted.net", "sites.google.com/view/drain", "pages.dev"],
    "whitelist": ["metatask.io"],
}
SCAMSNIFFER = ["bad-one.com", "thief.vercel.app", "203.0.113.7", "bücher-drop.de"]


def lists(metamask=METAMASK, scamsniffer=SCAMSNIFFER, status=200):
    http = RestFakes()
    http.router.get("/mm/config.json").respond(status, json=metamask)
    http.router.get("/ss/domains.json").respond(json=scamsniffer)
    return http


async def site_risk(url, http=None):
    return await run_tool(CONFIG, "site_risk", {"url": url}, http or lists())


@pytest.mark.parametrize(
    "url",
    [
        "bad-one.com",
        "HTTPS://App.Bad-One.com.:8443/claim?x=1#y",
        "hxxps[://]bad-one[.]com",
        "<https://bad-one.com>",
        " is “bad-one.com” safe?\n",
        "[app.uniswap.org](https://bad-one.com)",
        "https://app.uniswap.org@bad-one.com",
        "https://bad-one.com\\@app.uniswap.org",
        "https://%62ad-one.com",
        "bad\u200b-one。com",
        "ｂａｄ-one.com",
        "shouted.net",
        "https://sites.google.com/view/drain/home",
        "www.thief.vercel.app",
        "203.0.113.7/connect",
        "http://0xcb007107/",
        "https://xn--bcher-drop-9db.de",
    ],
)
async def test_a_listed_site_is_flagged_however_it_is_written(url):
    result = await site_risk(url)
    assert (result.stamp, outcome(result, "phishing")) == ("FLAGGED", "high")


@pytest.mark.parametrize(
    "url",
    [
        "not-bad-one.com",
        "bad-one.com.au",
        "https://example.com/bad-one.com",
        "https://sites.google.com/view/drainage",
        "other.vercel.app",
        "honest.pages.dev",
        "http://localhost:3000",
    ],
)
async def test_its_neighbours_are_not_listed_and_are_not_cleared_either(url):
    result = await site_risk(url)
    assert (result.stamp, outcome(result, "phishing")) == (None, "clear")
    assert brief_of(result).decision == "unknown"
    assert "does not make the site safe" in result.headline.text


@pytest.mark.parametrize(
    ("url", "real", "stamp"),
    [
        ("https://unіswap.org", "uniswap.org", "FLAGGED"),
        ("xn--metamsk-en4c.com", "metamask.io", "FLAGGED"),
        ("rnetamask.app", "metamask.io", "FLAGGED"),
        ("0pensea.io", "opensea.io", "FLAGGED"),
        ("phantọm.io", "phantom.com", "FLAGGED"),
        ("Iido.fi", "lido.fi", "FLAGGED"),
        ("app.uniswap.org.session.example.com", "uniswap.org", "FLAGGED"),
        ("https://app.uniswap.org@example.com", "uniswap.org", "FLAGGED"),
        ("app-uniswap-org.net", "uniswap.org", "FLAGGED"),
        ("jup.ag.example.com", "jup.ag", "FLAGGED"),
        ("unsiwap.org", "uniswap.org", "FLAGGED"),
        ("raydiumm.io", "raydium.io", "FLAGGED"),
        ("claim-hyperliquid.xyz", "hyperliquid.xyz", "FLAGGED"),
        ("jupiter-airdrop.vercel.app", "jup.ag", "FLAGGED"),
        ("opensea.pages.dev", "opensea.io", "CAREFUL"),
        ("pancakeswap.top", "pancakeswap.finance", "CAREFUL"),
        ("pump-fun.live", "pump.fun", "FLAGGED"),
    ],
)
async def test_a_look_alike_is_found_with_no_list(url, real, stamp):
    result = await run_tool({}, "site_risk", {"url": url})
    assert (result.stamp, result.figures["imitated_site"].value) == (stamp, real)
    assert outcome(result, "phishing") == "not_applicable"


async def test_honest_sites_get_no_warning_and_the_lists_are_loaded_once():
    groups = shipped_table("tools/site/well_known.toml").values()
    own = [f"app.{domain}" for group in groups for each in group.values() for domain in each]
    others = ["metatask.io", "lodger.com", "safeway.com", "database-support.com", "solana.fm"]
    others += ["support.curvefitting.org", "jupiter.money", "eth.blockscout.com", "bücher.de"]
    http = lists()
    async with Toolbox(local_settings(CONFIG), http) as toolbox:
        warned = [u for u in own + others if (await toolbox.run("site_risk", {"url": u})).stamp]
    assert warned == []
    assert sorted(each.url.raw_path for each in http.requests) == [
        b"/mm/config.json",
        b"/ss/domains.json",
    ]


@pytest.mark.parametrize(
    "broken", [{"status": 404}, {"metamask": {"blacklist": []}}, {"metamask": "<html>"}]
)
async def test_a_list_that_fails_is_unknown_and_the_other_still_counts(broken):
    unlisted = await site_risk("example.com", lists(**broken))
    assert check_of(unlisted, "phishing").status == "unknown"
    assert "MetaMask's phishing list" in check_of(unlisted, "phishing").cause
    assert (await site_risk("thief.vercel.app", lists(**broken))).stamp == "FLAGGED"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("uniswap", "not a web address"),
        ("", "not a web address"),
        ("https://", "not a web address"),
        ("1.5", "not a web address"),
        ("javascript:alert(1.5)", "not a web address"),
        ("ipfs://bafy.example.com", "only http and https"),
        ("a.com b.com", "more than one site"),
    ],
)
async def test_bad_input_names_its_cause(url, cause):
    with pytest.raises(InputError, match=cause):
        await site_risk(url)


@pytest.mark.parametrize(
    ("message", "check", "found"),
    [
        ("is https://sites.google.com/view/drain?id=7 safe?", "phishing", "high"),
        ("is https://app.uniswap.org@example.com legit", "site_look_alike", "high"),
        ("Is https://jup.ag.claim.example safe?", "site_look_alike", "high"),
        ("is app.uniswap.org legit?", "site_look_alike", "clear"),
    ],
)
async def test_the_chat_checks_the_whole_link(message, check, found):
    url = linked_site(parse_message(message, local_settings()))
    assert outcome(await site_risk(url), check) == found


def test_sites_are_told_from_prose():
    message = "I paid 1.5 ETH, e.g. at claim.example.com/a (or https://b.xyz), mail me@c.com.Thanks"
    assert find_sites(message) == ["claim.example.com/a", "https://b.xyz"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"./:@\\%[]-é。 \ud800", "https://", "xn--", "com", "a", "1"])))
def test_any_text_is_a_plain_host_or_is_refused(pieces):
    try:
        site = one_site("".join(pieces))
    except InputError:
        return
    assert site.host.isascii()
    assert site.hosts[-1] == site.domain
