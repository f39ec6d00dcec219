"""Skipping, joining and sharing routines loses nothing that the code can do."""

import pytest

from tick.chains.evm.powers.bytecode.storage_layout import load
from tick.chains.evm.powers.bytecode.terms import CALLER, ORIGIN, term
from tick.chains.evm.powers.workers.programs import program_of

pytestmark = pytest.mark.anyio

OPCODES = {
    **{"stop": 0x00, "add": 0x01, "lt": 0x10, "gt": 0x11, "eq": 0x14, "iszero": 0x15, "and": 0x16},
    **{"shr": 0x1C, "origin": 0x32, "caller": 0x33, "calldataload": 0x35, "gasprice": 0x3A},
    **{"timestamp": 0x42, "pop": 0x50, "mload": 0x51, "mstore": 0x52, "sload": 0x54},
    **{"sstore": 0x55, "jump": 0x56, "jumpi": 0x57, "revert": 0xFD},
    **{f"dup{n}": 0x7F + n for n in range(1, 17)},
    **{f"swap{n}": 0x8F + n for n in range(1, 17)},
}
TIME, GAS_PRICE = term("timestamp"), term("gasprice")
INCREMENT = "increment: 1 add swap1 jump"
TRANSFER = f"""0 calldataload 224 shr 0xa9059cbb eq @transfer jumpi 0 0 revert
    transfer: {{before}} @sent caller 4 calldataload {2**160 - 1} and 36 calldataload @body jump
    sent: {{after}} stop
    body: 8 sstore pop pop {{within}} jump"""


def assembled(text):
    """`name:` is a JUMPDEST, `@name` pushes its offset, and a number is pushed as it is."""
    # The padding keeps small numbers from being code offsets.
    words = ["128", "64", "mstore", "@start", "jump", *["stop"] * 700, "start:", *text.split()]
    offsets = {}
    for _ in range(2):
        code = b""
        for word in words:
            if word.endswith(":"):
                offsets[word[:-1]] = len(code)
                code += b"\x5b"
            elif word.startswith("@"):
                code += b"\x61" + offsets.get(word[1:], 0).to_bytes(2)
            elif word in OPCODES:
                code += bytes([OPCODES[word]])
            else:
                size = max(1, (int(word, 0).bit_length() + 7) // 8)
                code += bytes([0x5F + size]) + int(word, 0).to_bytes(size)
    return code


async def flows_of(text):
    flows = (await program_of(assembled(text))).flows
    assert all(flow.complete for flow in flows)
    return flows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            f"""1 sload @a jumpi 2 sload @b jumpi 3 sload @c jumpi timestamp @chosen jump
            a: caller @chosen jump b: origin @chosen jump c: gasprice chosen: 9 sstore 0
            loop: dup1 5 gt iszero @end jumpi @next swap1 @increment jump next: @loop jump
            end: stop {INCREMENT}""",
            {CALLER, ORIGIN, GAS_PRICE, TIME},
            id="a loop that calls a routine",
        ),
        pytest.param(
            """1 sload @a jumpi caller 9 sstore @on jump a: origin 9 sstore on: 128
            loop: 2 sload @ok jumpi 0 0 revert ok: 32 add dup1 288 gt @loop jumpi stop""",
            {CALLER, ORIGIN},
            id="a loop that starts with a check",
        ),
        pytest.param(
            """@back 1 sload @a jumpi 2 sload @b jumpi @f jump a: @g jump b: @h jump
            back: 9 sstore stop @x @f jump x: @y @g jump y: @z @h jump z: stop
            f: caller swap1 jump g: origin swap1 jump h: timestamp swap1 jump""",
            {CALLER, ORIGIN, TIME},
            id="three routines with one return address",
        ),
        pytest.param(
            """@once caller 192 @put jump once: 0 192 mstore 256 64 mstore
            @twice caller 192 @put jump twice: 192 mload 9 sstore stop put: mstore jump""",
            {CALLER},
            id="a write through a pointer",
        ),
        pytest.param(
            """@back @f jump back: 0 mload 9 sstore stop
            f: 1 sload @a jumpi caller 0 mstore jump a: origin 0 mstore jump""",
            {CALLER, ORIGIN},
            id="a result in memory",
        ),
        pytest.param(
            """1 sload @open jumpi stop open: @back 0 calldataload 224 shr @check jump
            back: caller 9 sstore stop check: 0x12345678 eq @ok jumpi 0 0 revert ok: jump""",
            {CALLER},
            id="a selector that a routine compares",
        ),
        pytest.param(
            TRANSFER.format(
                before="1 sload @on jumpi 1 5 sstore on:",
                after="5 sload @end jumpi caller 9 sstore end:",
                within="",
            ),
            {CALLER},
            id="a flag that is set before a transfer's body",
        ),
    ],
)
async def test_every_value_that_a_slot_can_get_is_found(text, expected):
    endings = (ending for flow in await flows_of(text) for ending in flow.endings.values())
    assert {word for ending in endings for slot, word in ending.writes if slot == 9} == expected


async def test_a_switch_that_reaches_a_transfers_body_through_memory_is_seen():
    within = "0 mload @ok jumpi 0 0 revert ok:"
    flows = await flows_of(TRANSFER.format(before="3 sload 0 mstore", after="", within=within))
    assert load(3) in {branch.condition for flow in flows for branch in flow.branches}


@pytest.mark.parametrize(
    "layout", ["{loop} {then}", "@back @f jump back: {then} f: {loop} swap1 jump"]
)
async def test_a_write_that_needs_a_fourth_round_is_not_ruled_out(layout):
    # Each round moves a one a place further, and it is the result only after four.
    loop = """0 0 0 0 0 loop: 1 sload dup2 lt iszero @end jumpi
        dup4 swap5 pop dup3 swap4 pop dup2 swap3 pop 1 swap2 pop 1 add @loop jump
        end: pop pop pop pop"""
    (flow,) = await flows_of(layout.format(loop=loop, then="iszero @no jumpi 1 9 sstore no: stop"))
    assert flow.missed == {9}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(f"loop: {'@loop ' * 30} @on @f jump on: @loop jump f: jump", id="deep stack"),
        pytest.param(
            f"""@back @f jump back: stop f: 0 loop: dup1 1 sload gt iszero @end jumpi 1 add
            @loop jump end: pop 1 {"sload " * 900} @on jumpi on: jump""",
            id="deep term",
        ),
    ],
)
async def test_a_hostile_routine_is_read_to_its_end(text):
    assert await flows_of(text)
