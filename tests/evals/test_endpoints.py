from collections import Counter
from dataclasses import replace

import pytest

from evals.endpoints import evm_subjects, solana_subjects
from evals.endpoints.__main__ import table
from evals.endpoints.evm_chain import builtin_entry, local_chain
from evals.endpoints.measure import Key, measure_evm, measure_solana
from evals.endpoints.subjects import OLD_SECONDS, YOUNG_SECONDS, Case
from tests.support.environment import program


@pytest.fixture(scope="module")
def bnb():
    program("node")
    with local_chain("bnb") as chain:
        yield chain, evm_subjects.plant(chain.sandbox)


def test_the_local_chain_has_as_many_contracts_as_the_built_in_one(bnb):
    def contracts(entry):
        lockers = {kind: len(set(listed)) for kind, listed in entry["lockers"].items()}
        kinds = Counter(venue["kind"] for venue in entry["venues"])
        return lockers, kinds, len(set(entry["stablecoins"]))

    assert contracts(bnb[0].addresses) == contracts(builtin_entry("bnb"))


def test_tokens_are_as_old_as_their_headings_say(bnb):
    chain, subjects = bnb
    rpc, ages = chain.sandbox.rpc, {Case.YOUNG_TOKEN: YOUNG_SECONDS, Case.OLD_TOKEN: OLD_SECONDS}
    now = int(rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    for subject in (each for each in subjects if each.case in ages):
        mint = rpc("eth_getLogs", {"address": subject.address, "fromBlock": "0x0"})[0]
        assert now - int(mint["blockTimestamp"], 16) == ages[subject.case]


def test_an_old_v4_position_is_far_from_the_newest(bnb):
    sandbox = bnb[0].sandbox
    assert sandbox.call(sandbox.v4.positions, "nextTokenId()", "uint256") > 30_000


def test_every_evm_subject_gets_its_stamp_on_an_archive_node(bnb):
    chain, subjects = bnb
    stamps = [measure_evm(chain, subject, Key.PAID).result.stamp for subject in subjects]
    assert stamps == [subject.case.stamp for subject in subjects]


def test_a_row_has_each_stamp_with_its_requests():
    row = [measure_solana(*planted, Key.PAID) for planted in solana_subjects.plant()]
    cells = [f"{each.subject.case.stamp} {each.requests}" for each in row]
    assert all(each.requests for each in row)
    row.insert(2, replace(row[1], requests=99))
    cells[1] += ", 99"
    assert table(row)[2] == f"| Solana | paid | {' | '.join(cells)} |"
