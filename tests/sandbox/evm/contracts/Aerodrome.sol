// A stand-in for Aerodrome's classic pools, factory and router, for assets of eighteen decimals.
pragma solidity ^0.8.24;

import {ERC20, IERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Wrapped, Wrapping} from "./Wrapping.sol";

contract ClassicPool is ERC20("Classic pool", "LP") {
    address public immutable token0;
    address public immutable token1;
    bool private immutable stable;
    uint256 public immutable fee;
    mapping(address => uint256) private reserves;

    event Swap(address indexed, address indexed, uint256, uint256, uint256, uint256);

    constructor(address one, address other, bool stable_) {
        (token0, token1) = one < other ? (one, other) : (other, one);
        (stable, fee) = (stable_, stable_ ? 5 : 30);
    }

    function metadata() external view returns (uint256, uint256, uint256, uint256, bool) {
        return (1e18, 1e18, reserves[token0], reserves[token1], stable);
    }

    function mint(address to) external {
        require(totalSupply() == 0);
        sync();
        _mint(address(1), 1_000);
        _mint(to, Math.sqrt(reserves[token0] * reserves[token1]) - 1_000);
    }

    // The most that can leave while the invariant holds, by bisection.
    function getAmountOut(uint256 amount, address sell) public view returns (uint256 out) {
        (uint256 x, uint256 y) = (reserves[sell], reserves[sell == token0 ? token1 : token0]);
        uint256 before = invariant(x, y);
        x += amount - amount * fee / 10_000;
        for (uint256 step = 1 << Math.log2(y); step > 0; step >>= 1) {
            if (out + step < y && invariant(x, y - out - step) >= before) out += step;
        }
    }

    function swap(address sell, address to) external {
        uint256 amount = IERC20(sell).balanceOf(address(this)) - reserves[sell];
        uint256 out = getAmountOut(amount, sell);
        IERC20(sell == token0 ? token1 : token0).transfer(to, out);
        sync();
        if (sell == token0) emit Swap(msg.sender, to, amount, 0, 0, out);
        else emit Swap(msg.sender, to, 0, amount, out, 0);
    }

    function invariant(uint256 x, uint256 y) private view returns (uint256) {
        return stable ? (x * y / 1e18) * ((x * x + y * y) / 1e18) : x * y;
    }

    function sync() private {
        reserves[token0] = IERC20(token0).balanceOf(address(this));
        reserves[token1] = IERC20(token1).balanceOf(address(this));
    }
}

contract Exchange is Wrapping {
    struct Route {
        address from;
        address to;
        bool stable;
        address factory;
    }

    mapping(address => mapping(address => mapping(bool => ClassicPool))) public getPool;
    mapping(ClassicPool => bool) public isPool;

    constructor(Wrapped coin_) Wrapping(coin_) {}

    function createPool(address one, address other, bool stable) external {
        ClassicPool pool = new ClassicPool(one, other, stable);
        (getPool[one][other][stable], getPool[other][one][stable], isPool[pool]) = (pool, pool, true);
    }

    function getFee(ClassicPool pool, bool) external view returns (uint256) {
        return pool.fee();
    }

    function swapExactETHForTokensSupportingFeeOnTransferTokens(
        uint256, Route[] calldata routes, address to, uint256
    ) external payable {
        swap(routes[0], msg.value, to);
    }

    function swapExactTokensForETHSupportingFeeOnTransferTokens(
        uint256 amount, uint256, Route[] calldata routes, address to, uint256
    ) external {
        swap(routes[0], amount, address(this));
        unwrapWETH9(0, to);
    }

    function swap(Route calldata route, uint256 amount, address to) private {
        require(route.factory == address(this));
        ClassicPool pool = getPool[route.from][route.to][route.stable];
        pay(route.from, msg.sender, address(pool), amount);
        pool.swap(route.from, to);
    }
}
