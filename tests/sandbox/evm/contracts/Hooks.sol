// Charges on swaps in pools that have no pair: by a Uniswap v4 hook, or by the token.
pragma solidity ^0.8.24;

import {PlainToken} from "./Plain.sol";

struct PoolKey {
    address currency0;
    address currency1;
    uint24 fee;
    int24 tickSpacing;
    address hooks;
}

interface Manager {
    function take(address currency, address to, uint256 amount) external;
}

contract ChargingHook {
    struct Swap {
        bool zeroForOne;
        int256 amount;
        uint160 limit;
    }

    mapping(address => uint256) private onBuying;
    mapping(address => uint256) private onSelling;

    function charge(address token, uint256 buy, uint256 sell) external {
        (onBuying[token], onSelling[token]) = (buy, sell);
    }

    function afterSwap(address, PoolKey calldata key, Swap calldata swap, int256 delta, bytes calldata)
        external
        returns (bytes4, int128 cut)
    {
        address bought = swap.zeroForOne ? key.currency1 : key.currency0;
        uint256 rate = onBuying[bought] + onSelling[swap.zeroForOne ? key.currency0 : key.currency1];
        require(rate <= 10_000, "closed");
        cut = int128(swap.zeroForOne ? delta : delta >> 128) * int128(int256(rate)) / 10_000;
        if (cut > 0) Manager(msg.sender).take(bought, address(this), uint128(cut));
        return (this.afterSwap.selector, cut);
    }

    receive() external payable {}
}

contract PoolTaxToken is PlainToken("Pool Tax", "POOLTAX") {
    address private pool;
    uint256 private percent;

    // It can be set once. Over a hundred, sales fail.
    function tax(address pool_, uint256 percent_) external {
        require(pool == address(0));
        (pool, percent) = (pool_, percent_);
    }

    function _update(address from, address to, uint256 amount) internal override {
        uint256 kept = to == pool ? amount * percent / 100 : 0;
        if (kept > 0) super._update(from, address(0), kept);
        super._update(from, to, amount - kept);
    }
}
