"""Which accounts of a venue's instruction are its pools. The program checks those accounts, so
a successful call proves them to be pools. Any other account may be anyone's."""

from tick.chains.solana.history.transaction import ProgramCall
from tick.chains.solana.venues import (
    meteora_damm_v1,
    meteora_damm_v2,
    meteora_dbc,
    meteora_dlmm,
    orca,
    pumpswap,
    raydium_clmm,
    raydium_cpmm,
    raydium_launchlab,
    raydium_v4,
)
from tick.chains.solana.venues.venue import instruction_discriminator

# By program, then by the pool's position: the instructions' names.
_NAMES = {
    pumpswap.PROGRAM: {
        0: "buy buy_v2 buy_exact_quote_in buy_exact_quote_in_v2 sell sell_v2 create_pool deposit "
        "withdraw init_boost boost_buy_and_burn",
    },
    orca.VENUE.program: {
        0: "two_hop_swap_v2 increase_liquidity increase_liquidity_v2 decrease_liquidity "
        "decrease_liquidity_v2 increase_liquidity_by_token_amounts_v2 reposition_liquidity_v2 "
        "collect_fees collect_fees_v2",
        1: "two_hop_swap_v2",
        2: "swap two_hop_swap",
        3: "two_hop_swap",
        4: "swap_v2",
    },
    raydium_clmm.VENUE.program: {
        1: "collect_fund_fee collect_protocol_fee",
        2: "swap swap_v2 increase_liquidity increase_liquidity_v2",
        3: "decrease_liquidity decrease_liquidity_v2",
        4: "open_position_with_token22_nft",
        5: "open_position open_position_v2",
    },
    meteora_dlmm.VENUE.program: {
        0: "swap swap2 swap_exact_out swap_exact_out2 swap_with_price_impact "
        "swap_with_price_impact2 claim_fee claim_fee2 place_limit_order cancel_limit_order",
        1: "add_liquidity add_liquidity2 add_liquidity_by_strategy add_liquidity_by_strategy2 "
        "add_liquidity_by_strategy_one_side add_liquidity_by_weight add_liquidity_by_weight2 "
        "add_liquidity_one_side add_liquidity_one_side_precise add_liquidity_one_side_precise2 "
        "rebalance_liquidity remove_all_liquidity remove_liquidity remove_liquidity2 "
        "remove_liquidity_by_range remove_liquidity_by_range2",
    },
    raydium_cpmm.VENUE.program: {
        2: "deposit withdraw collect_fund_fee collect_protocol_fee",
        3: "swap_base_input swap_base_output initialize",
    },
    raydium_launchlab.VENUE.program: {
        2: "claim_vested_token",
        4: "buy_exact_in buy_exact_out sell_exact_in sell_exact_out",
        5: "initialize initialize_v2 initialize_with_token_2022",
        17: "migrate_to_cpswap",
        23: "migrate_to_amm",
    },
    meteora_damm_v2.VENUE.program: {
        0: "add_liquidity",
        1: "swap swap2 remove_liquidity remove_all_liquidity claim_position_fee",
        5: "initialize_customizable_pool",
        6: "initialize_pool",
        7: "initialize_pool_with_dynamic_config",
    },
    meteora_dbc.VENUE.program: {
        0: "create_locker migrate_meteora_damm migration_damm_v2",
        1: "claim_creator_trading_fee",
        2: "swap swap2 claim_trading_fee withdraw_leftover",
        5: "initialize_virtual_pool_with_spl_token initialize_virtual_pool_with_token2022",
    },
    meteora_damm_v1.VENUE.program: {
        0: "swap add_balance_liquidity add_imbalance_liquidity remove_balance_liquidity "
        "remove_liquidity_single_side bootstrap_liquidity claim_fee initialize_permissionless_pool "
        "initialize_permissionless_pool_with_fee_tier "
        "initialize_permissionless_constant_product_pool_with_config "
        "initialize_permissionless_constant_product_pool_with_config2 "
        "initialize_customizable_permissionless_constant_product_pool",
    },
}
# By program, then by the pool's position: the first bytes of the instructions' data.
_TAGS = {
    program: {
        at: tuple(map(instruction_discriminator, names.split())) for at, names in places.items()
    }
    for program, places in _NAMES.items()
} | {
    # Deposit, withdraw and four swaps; then the pool's creation.
    raydium_v4.VENUE.program: {1: tuple(bytes([n]) for n in (3, 4, 9, 11, 16, 17)), 4: (b"\x01",)}
}
_MULTI_HOP = instruction_discriminator("multi_hop_swap")
# Sixteen fixed accounts, then five for each hop, of which the third is its pool or curve.
_HOPS = slice(18, None, 5)


def is_multi_hop(call: ProgramCall | None) -> bool:
    return bool(call and call.program == pumpswap.PROGRAM and call.data.startswith(_MULTI_HOP))


def named_pools(call: ProgramCall) -> list[str]:
    """Empty for an instruction that Tick does not know."""
    if is_multi_hop(call):
        return call.accounts[_HOPS]
    places = _TAGS.get(call.program, {})
    named = (call.account(at) for at, tags in places.items() if call.data.startswith(tags))
    return [pool for pool in named if pool]
