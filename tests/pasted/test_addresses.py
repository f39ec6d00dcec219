import re
import subprocess
import sys

import pytest
from eth_utils import to_checksum_address
from hypothesis import given, settings
from hypothesis import strategies as st
from solders.keypair import Keypair

from tick.domain.errors import InputError
from tick.pasted.addresses import PastedAddress, find_addresses, one_address
from tick.pasted.secrets import find_secret

EVM = "0x6982508145454Ce325dDbE47a25d4ec3d2311933"
SOL = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
OTHER_EVM = "0x" + "12ab" * 10
OTHER_SOL = "JUPyiwrYJFskUPiHa7hkeR8VUtAeFoSYbKedZNsDvCN"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
BASE_USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
HASH = "0x" + "5c" * 32
SIGNATURE = str(Keypair.from_seed(bytes(32)).sign_message(b"tick"))


def expected(address, chain=None):
    if address.startswith("0x"):
        return PastedAddress(address.lower(), "evm", chain)
    return PastedAddress(address, "solana", chain)


def full_width(text):
    return "".join(chr(ord(character) + 0xFEE0) for character in text)


WRAPPINGS = [
    *("is {} safe?", "CA:{}", "ca: {}.", '"{}"', "“{}”", "({})", "[{}]", "<{}>", "`{}`", "**{}**"),
    *("_{}_", "```\n{}\n```", "{}...what now", "hmm...{}", "{}!!!", "这个币{}安全吗", "🚀{}🚀"),
    *("「{}」は安全ですか", "{}는 안전한가요", "هل {} آمن؟", "проверь{}пожалуйста", "①{}²"),
    *("\u202a{}\u202c", "\ufeff{}\u200b", "check this\n{}\nthanks a lot", "{}\n2. what else"),
]
LINKS = {
    "evm": {
        "https://etherscan.io/token/{}#balances": "ethereum",
        "basescan.org/address/{}": "base",
        "https://dexscreener.com/bsc/{}?maker=" + OTHER_EVM: "bnb",
        "eip155:42161:{}": "arbitrum",
        "{}": None,
    },
    "solana": {"https://pump.fun/coin/{}": "solana", "solana:{}": "solana", "{}": None},
}


@settings(max_examples=400)
@given(st.randoms(use_true_random=True), st.lists(st.sampled_from(WRAPPINGS), max_size=3))
def test_any_address_under_any_wrapping_is_found_exactly(random, wrappings):
    family = random.choice(list(LINKS))
    form, chain = random.choice(list(LINKS[family].items()))
    if family == "evm":
        address = to_checksum_address(random.randbytes(20))
        typed = random.choice([address, address.lower(), address.upper(), address[2:]])
    else:
        typed = address = str(Keypair.from_seed(random.randbytes(32)).pubkey())
    if random.random() < 0.3:
        typed = full_width(typed)
    cut = random.randrange(9, len(typed) - 9)
    gap = random.choice(["", "\u200b", "\u200f\u2060", "\xad", "\n", "\r\n  ", "\U000e0041"])
    text = form.format(typed[:cut] + gap + typed[cut:])
    for wrapping in wrappings:
        # A link's query cannot be told from Russian letters typed against it.
        text = wrapping.format(f" {text} " if "пров" in wrapping and text != typed else text)
    assert one_address(text) == expected(address, chain)
    assert find_secret(text) is None


@pytest.mark.parametrize(
    ("text", "address", "chain"),
    [
        (f"HTTPS://WWW.Etherscan.io/token/{EVM}?a={OTHER_EVM}", EVM, "ethereum"),
        (f"https://arbiscan.io/address/{EVM}#code", EVM, "arbitrum"),
        (f"bscscan.com/token/{EVM}.", EVM, "bnb"),
        (f"https://robinhoodchain.blockscout.com/token/{EVM}?tab=holders", EVM, "robinhood"),
        (f"https://polygonscan.com/token/{EVM}", EVM, "polygon"),
        (f"https://optimistic.etherscan.io/token/{EVM}", EVM, "optimism"),
        (f"https://sepolia.basescan.org/token/{EVM}", EVM, "base-sepolia"),
        (f"https://new.blockscout.com/token/{EVM}", EVM, "new.blockscout.com"),
        (f"https://etherscan.io.example.com/token/{EVM}", EVM, None),
        (f"https://notetherscan.io/token/{EVM}", EVM, None),
        (f"https://etherscan.io@example.com/token/{EVM}", EVM, None),
        (f"https://example.com/polygon/{EVM}", EVM, "polygon"),
        (f"https://example.com/url?q=https%3A%2F%2Fbasescan.org%2Ftoken%2F{EVM}", EVM, "base"),
        (f"http://localhost:3000/token/{EVM}", EVM, None),
        (f"https://solscan.io/token/{SOL}#holders", SOL, "solana"),
        (f"https://solscan.io/token/{SOL}?cluster=devnet", SOL, "solana-devnet"),
        (f"explorer.solana.com/address/{SOL}/metadata?cluster=testnet", SOL, "solana-testnet"),
        (f"https://solana.fm/address/{SOL}?cluster=mainnet-alpha", SOL, "solana"),
        (f"https://solana.fm/address/{SOL}?cluster=devnet-solana", SOL, "solana-devnet"),
        (f"https://orb.helius.dev/address/{SOL}/history?cluster=mainnet-beta", SOL, "solana"),
        (f"https://dexscreener.com/solana/{SOL}?maker={OTHER_SOL}", SOL, "solana"),
        (f"https://dexscreener.com/robinhood/{HASH}", HASH, "robinhood"),
        (f"https://dexscreener.com/somechain/{EVM}", EVM, "somechain"),
        (f"https://www.geckoterminal.com/zh/eth/pools/{EVM}", EVM, "ethereum"),
        (f"https://www.geckoterminal.com/polygon_pos/pools/{EVM}", EVM, "polygon"),
        (f"https://www.dextools.io/app/en/ether/pair-explorer/{EVM}?t=17", EVM, "ethereum"),
        (f"https://birdeye.so/token/{EVM}?chain=base", EVM, "base"),
        (f"https://birdeye.so/solana/token/{SOL}/{OTHER_SOL}", SOL, "solana"),
        (f"https://gmgn.ai/sol/token/Ab3dEf_{SOL}?maker={OTHER_SOL}", SOL, "solana"),
        (f"https://axiom.trade/meme/{EVM}?trackerChains=sol,bnb&chain=bnb", EVM, "bnb"),
        (f"https://photon-sol.tinyastro.io/en/r/{OTHER_SOL}/{SOL}", SOL, "solana"),
        (f"https://neo.bullx.io/terminal?chainId=1399811149&address={SOL}&r=X", SOL, "solana"),
        (f"https://rugcheck.xyz/tokens/{SOL}", SOL, "solana"),
        (f"https://jup.ag/swap/SOL-{SOL}?referrer={OTHER_SOL}", SOL, "solana"),
        (f"https://jup.ag/swap/{SOL}-{USDC}", SOL, "solana"),
        (f"https://jup.ag/swap?sell={USDC}&buy={SOL}", SOL, "solana"),
        (f"https://jup.ag/swap/SOL-{USDC}", USDC, "solana"),
        (f"raydium.io/swap/?referrer={OTHER_SOL}&inputMint=sol&outputMint={SOL}", SOL, "solana"),
        (f"https://app.uniswap.org/explore/tokens/base/{EVM}", EVM, "base"),
        (
            f"app.uniswap.org/#/swap?inputCurrency={EVM}&outputCurrency={BASE_USDC}&chain=base",
            EVM,
            "base",
        ),
        (f"app.uniswap.org/swap?chain=base&outputChain=celo&outputCurrency={EVM}", EVM, "celo"),
        (f"https://pancakeswap.finance/swap?outputCurrency={EVM}", EVM, "bnb"),
        (f"pancakeswap.finance/swap?outputCurrency={EVM}&chain=bscTestnet", EVM, "bnb-testnet"),
        (f"https://pancakeswap.finance/info/v3/tokens/{EVM}", EVM, "bnb"),
        (f"https://pancakeswap.finance/info/v3/arb/tokens/{EVM}", EVM, "arbitrum"),
        (f"https://t.me/some_bot?start=r-someone-{SOL}", SOL, None),
        (f"[0x6982…1933](https://basescan.org/token/{EVM})", EVM, "base"),
        (f"[{EVM}](https://basescan.org/token/{EVM.lower()})", EVM, "base"),
        (f"看看https://pump.fun/{SOL}，安全吗", SOL, "solana"),
        (f"BSC:{EVM}", EVM, "bnb"),
        (f"matic:{EVM}", EVM, "polygon"),
        (f"polygon-amoy:{EVM}", EVM, "polygon-amoy"),
        (f"eip155:8453/erc20:{EVM}", EVM, "base"),
        (f"eip155:31337:{EVM}", EVM, "31337"),
        (f"ethereum:{EVM}@137", EVM, "polygon"),
        (f"solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp:{SOL}", SOL, "solana"),
        (f"solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1/token:{SOL}", SOL, "solana-devnet"),
        (f"CA{EVM}", EVM, None),
        (f"token\u200e{SOL}", SOL, None),
        (f"{EVM[:40]}\n{EVM[40:]}", EVM, None),
        (f"{SOL[:15]}\n{SOL[15:30]}\n{SOL[30:]}", SOL, None),
        (f"{OTHER_SOL}\na scam?", OTHER_SOL, None),
        *((padded, padded, None) for padded in ("1" * 32, "1nc1nerator" + "1" * 32)),
    ],
)
def test_links_prefixes_and_odd_forms(text, address, chain):
    assert one_address(text) == expected(address, chain)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (f"https://etherscan.io/tx/{HASH}", "transaction", "transaction"),
        (f"https://solscan.io/tx/{SIGNATURE}", "transaction", "transaction"),
        (SIGNATURE, "transaction", "transaction"),
        (HASH, "not_an_address", "hash"),
        (f"https://dexscreener.com/solana/{SOL.lower()}", "address_case_lost", "DexScreener"),
        (f"https://dexscreener.com/solana/{USDC.lower()}", "address_case_lost", "lower case"),
        (USDC.lower(), "address_case_lost", "lower case"),
        (USDC.upper(), "address_case_lost", "capitals"),
        ("is 0x1234…abcd safe", "address_cut_off", "cut off"),
        ("0x1234...abcd", "address_cut_off", "cut off"),
        ("EPjF...Dt1v", "address_cut_off", "cut off"),
        ("7xKXt2...pump", "address_cut_off", "cut off"),
        ("pump.fun/coin/DezXAZ8z…", "address_cut_off", "cut off"),
        ("solscan.io/token/DezXAZ8z7P", "address_cut_off", "cut off"),
        (EVM[:-1], "address_cut_off", "39 characters after 0x, and needs 40"),
        (EVM[1:], "address_cut_off", "cut off"),
        (EVM + "a", "address_too_long", "41 characters"),
        (SOL[:35], "address_cut_off", "35 characters"),
        (SOL + "Xy", "address_too_long", "46 characters"),
        ("z" + SOL[1:], "bad_address", "not a valid"),
        (EVM.replace("Ce", "ce"), "bad_checksum", "checksum"),
        (EVM.replace("Ce", "Cg"), "bad_character", "“g” at position 17"),
        ("O" + EVM[1:], "bad_character", "“O” at position 1"),
        (SOL.replace("o", "0"), "bad_character", "“0”"),
        (EVM.replace("a", "а"), "look_alike_character", "look-alike"),
        (EVM.replace("x", "×"), "look_alike_character", "look-alike"),
        ("Е" + USDC[1:], "look_alike_character", "position 1"),
        (f"solscan.io/token/{USDC[:-1]}ν", "look_alike_character", "position 44"),
        (SOL[:40] + "\nsafe?", "address_split", "line break"),
        (SOL[:43] + "\n" + SOL[43:], "address_split", "line break"),
        ("1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "unknown_chain", "Bitcoin"),
        ("bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4", "unknown_chain", "Bitcoin"),
        ("TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t", "unknown_chain", "Tron"),
    ],
)
def test_a_problem_names_its_cause(text, code, words):
    pasted = find_addresses(text)
    assert pasted.addresses == ()
    assert [problem.code for problem in pasted.problems] == [code]
    assert words in str(pasted.problems[0])
    assert not re.search(r"\d", pasted.problems[0].sentence.template.replace("0x", ""))


@pytest.mark.parametrize(
    "text",
    [
        "is pump.fun legit? what about 0x, the company, or 0xProtocolLabsOfficial?",
        "selector 0xa9059cbb and/or colour #ff00aa",
        "Pneumonoultramicroscopicsilicovolcanoconiosis",
        "Donaudampfschifffahrtskapitaenswitwenrenten",
        "AbstractTransactionManagerFactoryBeanAdapter",
        "Rindfleischetikettierungsüberwachungsaufgabenübertragungsgesetz",
        "1234567891" * 4,
        "123456789" * 4 + "1234567",
        "1000000000000000000000000",
        "wait...what? DeFi...really? BTC...ETH, 100...200, ERC20...maybe",
        "550e8400-e29b-41d4-a716-446655440000",
        "haha" * 11,
    ],
)
def test_ordinary_text_is_left_alone(text):
    pasted = find_addresses(text)
    assert (pasted.addresses, pasted.problems, pasted.rest) == ((), (), text)


def test_order_repeats_and_rest():
    pasted = find_addresses(
        f"compare {SOL} with base:{EVM} and {EVM.lower()} not 0x12…ab see https://example.com/a ok"
    )
    assert pasted.addresses == (expected(SOL), expected(EVM, "base"))
    assert len(pasted.problems) == 1
    assert pasted.rest == "compare with and not see ok"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "no_address"),
        ("$BONK", "no_address"),
        ("https://dexscreener.com/solana", "no_address"),
        ("0x1234", "address_cut_off"),
        (f"{SOL}\n{OTHER_SOL}", "several_addresses"),
        (f"{EVM}{OTHER_EVM}", "several_addresses"),
        (f"{SOL}и{OTHER_SOL}", "several_addresses"),
        (f"https://pump.fun/{SOL},{OTHER_SOL}", "several_addresses"),
        (f"base:{EVM} eth:{EVM}", "several_addresses"),
        (f"https://jup.ag/swap/{SOL}-{OTHER_SOL}", "several_addresses"),
        (f"{SOL} {EVM[:-2]}", "address_cut_off"),
    ],
)
def test_one_address_refuses(text, code):
    with pytest.raises(InputError) as refusal:
        one_address(text)
    assert refusal.value.code == code


FRAGMENTS = [EVM, SOL, HASH, SOL[:20], "0x", "https://", "jup.ag/", "eip155:", "{x}", "\ud800"]


@settings(max_examples=400)
@given(st.lists(st.text(max_size=8) | st.sampled_from([*FRAGMENTS, *":/?#=&%.,…\n\u200b"])))
def test_arbitrary_text_never_raises(pieces):
    text = "".join(pieces)
    find_secret(text)
    for found in find_addresses(text).addresses:
        assert re.fullmatch(r"0x[0-9a-f]{40}|0x[0-9a-f]{64}|[0-9A-Za-z]{32,44}", found.address)


def test_a_usual_message_loads_nothing_heavy():
    script = f"""
import sys
from tick.pasted.addresses import one_address
from tick.pasted.secrets import find_secret
for address in ({SOL!r}, {EVM.lower()!r}):
    text = f"hi, is {{address}} safe to buy, and who are the top holders of it at the moment?"
    find_secret(text), one_address(text)
print(sorted({{"eth_utils", "mnemonic", "solders"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
