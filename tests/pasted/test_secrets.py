import json
from functools import cache
from pydoc_data.topics import topics

import base58
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mnemonic import Mnemonic
from solders.keypair import Keypair

from tick.pasted.secrets import Secret, find_secret

DRAWN = st.randoms(use_true_random=True)
HEX = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318"
PHRASE = "legal winner thank year wave sausage worth useful legal winner thank yellow"
LAYOUTS = [
    " ".join,
    ",".join,
    "\n".join,
    "\u3000".join,
    "\u200b".join,
    lambda words: json.dumps(words, ensure_ascii=False),
    lambda words: " ".join(f"{place}.{word}" for place, word in enumerate(words, 1)),
    lambda words: "\n".join(f"Word {place}: {word}" for place, word in enumerate(words, 1)),
    lambda words: " ".join(words).upper(),
    lambda words: " ".join(word[0] + "\u200d" + word[1:] for word in words),
]
SENTENCES = ["{}", "my seed is: {}. is it safe?", "help!\n{}\nthanks", "我的钱包{}安全吗"]
mnemonic = cache(Mnemonic)


def drawn_phrase(random, language):
    entropy = random.randbytes(random.choice([16, 20, 24, 28, 32]))
    return mnemonic(language).to_mnemonic(entropy).split()


@pytest.mark.parametrize("language", sorted(Mnemonic.list_languages()))
@given(random=DRAWN)
def test_any_seed_phrase_is_caught(language, random):
    words = drawn_phrase(random, language)
    sentence = random.choice(SENTENCES)
    place = random.randrange(1, len(words) - 1)
    if sentence != SENTENCES[-1]:
        word = words[place]
        words[place] = random.choice([word, words[0], word + word[-1], word[::-1]])
    assert find_secret(sentence.format(random.choice(LAYOUTS)(words))) is Secret.SEED_PHRASE


@pytest.mark.parametrize(
    "text",
    [
        "abandon " * 11 + "about",
        "abandon " * 12,
        "test " * 11 + "junk",
        PHRASE.replace("sausage", "sasuage").replace("useful", "usefull"),
        PHRASE.replace(" ", "\\n"),
        "".join(chr(ord(c) + 0xFEE0) if c != " " else c for c in PHRASE),
        f"{HEX} {PHRASE}",
        mnemonic("chinese_simplified").to_mnemonic(bytes.fromhex(HEX)).replace(" ", ""),
        "我的助记词是"
        + mnemonic("chinese_simplified").to_mnemonic(bytes.fromhex(HEX[:32])).replace(" ", ""),
    ],
)
def test_odd_seed_phrases(text):
    assert find_secret(text) is Secret.SEED_PHRASE


@given(DRAWN, st.sampled_from([*SENTENCES, "key{}", "https://solscan.io/account/{}"]))
def test_any_key_is_caught(random, sentence):
    seed = random.randbytes(32)
    keypair = Keypair.from_seed(seed)
    encoded = [
        str(keypair),
        bytes(keypair).hex(),
        keypair.to_json(),
        base58.b58encode_check(b"\x80" + seed).decode(),
        base58.b58encode_check(b"\x80" + seed + b"\x01").decode(),
        Mnemonic.to_hd_master_key(seed * 2),
    ]
    for key in encoded:
        cut = random.randrange(1, len(key))
        gap = random.choice(["", "\u200b", "\u202e", "" if "," in key else "\n"])
        assert find_secret(sentence.format(key[:cut] + gap + key[cut:])) is Secret.PRIVATE_KEY
    assert find_secret(json.dumps(list(bytes(keypair)), indent=2)) is Secret.PRIVATE_KEY


@given(DRAWN)
def test_a_signature_is_no_key(random):
    signature = Keypair.from_seed(random.randbytes(32)).sign_message(b"tick")
    assert find_secret(f"what is {signature}?") is None


def test_a_mistyped_key_is_withheld():
    key = str(Keypair.from_seed(bytes.fromhex(HEX)))
    assert find_secret(key[:40] + key[41] + key[40] + key[42:]) is Secret.KEY_OR_HASH


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (HEX, True),
        (f"私钥0X{HEX.upper()}。", True),
        (f"{HEX[:30]}\u200b{HEX[30:]}", True),
        (f"face\u200b{HEX}", True),
        (f"0x{HEX[:30]}\n{HEX[30:]}", True),
        (f"https://example.com/tx/0x{HEX}", True),
        (f"https://etherscan.io.example.com/tx/0x{HEX}", True),
        (f"https://etherscan.io@example.com/tx/0x{HEX}", True),
        (f"https://example.com/etherscan.io/tx/0x{HEX}", True),
        (f"https://etherscan.io/ 0x{HEX}", True),
        (f"https://etherscan.io/tx/0x{HEX} and {HEX[::-1]}", True),
        (f"https://etherscan.io/tx/0x{HEX}", False),
        (f"https://ether\u200bscan.io/tx/0x{HEX}\nthanks", False),
        (f"(dexscreener.com/base/0x{HEX})", False),
        (f"0x{HEX[:40]}", False),
    ],
)
def test_32_bytes_of_hex(text, secret):
    assert find_secret(text) is (Secret.KEY_OR_HASH if secret else None)


@pytest.mark.parametrize(
    "text",
    [
        "please check this token price before you sell because people say that they will dump",
        "can you please tell me what will happen when they sell all this token supply again",
        "buy now " * 10,
        "这个代币是不是可以安全买",
        "我不会把助记词告诉任何人的请你帮我看看这个代币是否安全",
        json.dumps(list(range(1000, 1064))),
    ],
)
def test_ordinary_messages_pass(text):
    assert find_secret(text) is None


def test_english_prose_raises_no_alarm():
    paragraphs = [paragraph for topic in topics.values() for paragraph in topic.split("\n\n")]
    assert len(paragraphs) > 1_000
    assert [paragraph for paragraph in paragraphs if find_secret(paragraph)] == []
