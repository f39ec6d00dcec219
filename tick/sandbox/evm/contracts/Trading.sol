// Tokens that tax or hinder trades, and their harmless twins.
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

interface IRouter {
    function factory() external view returns (address);
    function WETH() external view returns (address);
    function swapExactTokensForETHSupportingFeeOnTransferTokens(
        uint256 amountIn, uint256 leastOut, address[] calldata path, address to, uint256 deadline
    ) external;
}

interface IPair {
    function factory() external view returns (address);
}

/// Sends every transfer through `_trade`, except the deployer's and its own.
abstract contract TradedToken is ERC20 {
    IRouter internal immutable router;
    address internal immutable deployer = msg.sender;
    address private immutable factory;

    constructor(IRouter router_, string memory name_, string memory symbol_) ERC20(name_, symbol_) {
        router = router_;
        factory = router_.factory();
        ERC20._update(address(0), msg.sender, 1_000_000_000 ether);
    }

    function _trade(address from, address to, uint256 amount) internal virtual;

    function _update(address from, address to, uint256 amount) internal override {
        if (from == deployer || from == address(this)) _move(from, to, amount);
        else _trade(from, to, amount);
    }

    function _move(address from, address to, uint256 amount) internal {
        ERC20._update(from, to, amount);
    }

    function _isPool(address account) internal view returns (bool) {
        (bool answered, bytes memory reply) = account.staticcall(abi.encodeCall(IPair.factory, ()));
        return answered && reply.length == 32 && abi.decode(reply, (address)) == factory;
    }
}

contract Honeypot is TradedToken {
    constructor(IRouter router_) TradedToken(router_, "Honey Pot", "HONEY") {}

    function _trade(address from, address to, uint256 amount) internal override {
        require(!_isPool(to), "no");
        _move(from, to, amount);
    }
}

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

/// Rates are in basis points.
contract TaxToken is TradedToken {
    uint256 private immutable onBuy;
    uint256 private immutable onSale;
    uint256 private immutable onTransfer;

    constructor(IRouter router_, uint256 buy, uint256 sale, uint256 plain)
        TradedToken(router_, "Toll Token", "TOLL")
    {
        (onBuy, onSale, onTransfer) = (buy, sale, plain);
    }

    function _trade(address from, address to, uint256 amount) internal virtual override {
        uint256 tax = amount * (_isPool(from) ? onBuy : _isPool(to) ? onSale : onTransfer) / 10_000;
        if (tax > 0) _move(from, address(this), tax);
        _move(from, to, amount - tax);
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
