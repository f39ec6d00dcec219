// Tokens that tax or hinder trades, and their harmless twins.
pragma solidity ^0.8.24;

import {Honeypot, IPair, IRouter, TaxToken, TradedToken} from "./Demo.sol";

/// Lets a sale through only where the gas price or base fee gives a simulation away.
contract SimulationAwareHoneypot is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "Shy Pot", "SHY") {}

    function _trade(address from, address to, uint256 amount) internal override {
        require(!_isPool(to) || tx.gasprice == 0 || block.basefee == 0, "no");
        _move(from, to, amount);
    }
}

contract GasBurningHoneypot is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "Gas Pot", "GAS") {}

    function _trade(address from, address to, uint256 amount) internal override {
        if (_isPool(to)) assembly { invalid() }
        _move(from, to, amount);
    }
}

contract BarsContracts is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "No Bots", "NOBOT") {}

    function _trade(address from, address to, uint256 amount) internal override {
        require(!_isPool(to) || (from == tx.origin && from.code.length == 0), "no bots");
        _move(from, to, amount);
    }
}

contract Cooldown is TradedToken {
    mapping(address => uint256) private boughtAt;

    constructor(IRouter router_) TradedToken(router_, "Cool Down", "COOL") {}

    function _trade(address from, address to, uint256 amount) internal override {
        if (_isPool(from)) boughtAt[to] = block.timestamp;
        else require(block.timestamp >= boughtAt[from] + 60, "wait");
        _move(from, to, amount);
    }
}

contract ClosedTrading is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "Not Yet", "SOON") {}

    function _trade(address, address, uint256) internal pure override {
        revert("trading is not open");
    }
}

contract PoolOnly is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "Pool Only", "POOL") {}

    function _trade(address from, address to, uint256 amount) internal override {
        require(_isPool(from) || _isPool(to), "no transfers");
        _move(from, to, amount);
    }
}

/// A sale may take at most `most` basis points of the seller's balance.
contract PartialSales is TradedToken {
    uint256 private immutable most;

    constructor(IRouter router_, uint256 most_) TradedToken(router_, "Part Way", "PART") {
        most = most_;
    }

    function _trade(address from, address to, uint256 amount) internal override {
        require(!_isPool(to) || amount * 10_000 <= balanceOf(from) * most, "too much");
        _move(from, to, amount);
    }
}

/// Sells the tax that it has collected inside a holder's sale, as most tax tokens do.
contract SwapBackToken is TaxToken {
    constructor(IRouter router_, uint256 rate) TaxToken(router_, rate, rate, 0) {
        _approve(address(this), address(router_), type(uint256).max);
    }

    function _trade(address from, address to, uint256 amount) internal override {
        uint256 collected = balanceOf(address(this));
        if (_isPool(to) && collected > 0) {
            address[] memory path = new address[](2);
            (path[0], path[1]) = (address(this), router.WETH());
            router.swapExactTokensForETHSupportingFeeOnTransferTokens(
                collected, 0, path, deployer, block.timestamp
            );
        }
        super._trade(from, to, amount);
    }
}

/// Takes a sale's tax from what the seller has left.
contract TaxOnTop is TradedToken {
    uint256 private immutable rate;

    constructor(IRouter router_, uint256 rate_) TradedToken(router_, "On Top", "TOP") {
        rate = rate_;
    }

    function _trade(address from, address to, uint256 amount) internal override {
        _move(from, to, amount);
        if (_isPool(to)) _move(from, address(this), amount * rate / 10_000);
    }
}
