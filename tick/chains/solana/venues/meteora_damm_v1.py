"""Meteora's DAMM v1 pools, whose size varies with their age."""

from tick.chains.solana.layout import KEY, at_offsets
from tick.chains.solana.venues.venue import Venue, account_discriminators, instructions_by_position

VENUE = Venue(
    name="Meteora DAMM v1",
    program="Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB",
    discriminators=account_discriminators("Pool"),
    size=234,
    layout=at_offsets(first_mint=(40, KEY), second_mint=(72, KEY)),
    pool_account=instructions_by_position(
        {
            0: "swap add_balance_liquidity add_imbalance_liquidity remove_balance_liquidity "
            "remove_liquidity_single_side bootstrap_liquidity claim_fee "
            "initialize_permissionless_pool initialize_permissionless_pool_with_fee_tier "
            "initialize_permissionless_constant_product_pool_with_config "
            "initialize_permissionless_constant_product_pool_with_config2 "
            "initialize_customizable_permissionless_constant_product_pool",
        }
    ),
)
