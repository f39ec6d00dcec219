// Stand-ins for the routers and quoters of PancakeSwap v3 and Slipstream, over real pools.
pragma solidity ^0.8.24;

import {Address} from "@openzeppelin/contracts/utils/Address.sol";
import {Wrapped, Wrapping} from "./Wrapping.sol";

interface Factory {
    function getPool(address, address, uint24) external view returns (Pool);
}

interface Pool {
    function token0() external view returns (address);
    function token1() external view returns (address);
    function slot0() external view returns (uint160);
    function mint(address, int24, int24, uint128, bytes calldata) external;
    function swap(address, bool, int256, uint160, bytes calldata) external;
}

abstract contract Periphery is Wrapping {
    Factory internal factory;

    function multicall(bytes[] calldata calls) external payable {
        for (uint256 i; i < calls.length; i++) Address.functionDelegateCall(address(this), calls[i]);
    }

    // Serves every callback of a pool. Without a payer it is a quote, and reverts with the answer.
    fallback() external payable {
        (int256 owed0, int256 owed1, bytes memory data) = abi.decode(msg.data[4:], (int256, int256, bytes));
        address payer = abi.decode(data, (address));
        if (payer == address(0)) {
            bytes memory answer = abi.encode(-(owed0 < 0 ? owed0 : owed1), Pool(msg.sender).slot0());
            assembly {
                revert(add(answer, 32), 64)
            }
        }
        if (owed0 > 0) pay(Pool(msg.sender).token0(), payer, msg.sender, uint256(owed0));
        if (owed1 > 0) pay(Pool(msg.sender).token1(), payer, msg.sender, uint256(owed1));
    }

    function swap(Pool pool, address sell, uint256 amount, address payer, address to) public payable {
        bool first = sell == pool.token0();
        pool.swap(to, first, int256(amount), first ? 2 ** 32 + 2 ** 18 : 2 ** 159 + 2 ** 158, abi.encode(payer));
    }

    function quote(Pool pool, address sell, uint256 amount) internal returns (uint256, uint160) {
        try this.swap(pool, sell, amount, address(0), address(this)) {}
        catch (bytes memory answer) {
            return abi.decode(answer, (uint256, uint160));
        }
        revert();
    }
}

contract PancakePeriphery is Periphery {
    struct Swap {
        address sell;
        address buy;
        uint24 fee;
        address to;
        uint256 amount;
        uint256 least;
        uint160 limit;
    }

    struct Quote {
        address sell;
        address buy;
        uint256 amount;
        uint24 fee;
        uint160 limit;
    }

    struct Parameters {
        address factory;
        address token0;
        address token1;
        uint24 fee;
        int24 spacing;
    }

    Parameters public parameters;
    address private poolCode;

    constructor(Wrapped coin_) Wrapping(coin_) {}

    // The pool's creation code is kept as the code of an account.
    function serve(Factory factory_, bytes calldata code) external {
        factory = factory_;
        bytes memory keeper = abi.encodePacked(hex"61", uint16(code.length), hex"80600a3d393df3", code);
        assembly {
            sstore(poolCode.slot, create(0, add(keeper, 32), mload(keeper)))
        }
    }

    function deploy(address by, address token0, address token1, uint24 fee, int24 spacing)
        external
        returns (address pool)
    {
        parameters = Parameters(by, token0, token1, fee, spacing);
        bytes memory code = poolCode.code;
        assembly {
            pool := create(0, add(code, 32), mload(code))
        }
    }

    function provide(Pool pool, address to, int24 lower, int24 upper, uint128 liquidity) external payable {
        pool.mint(to, lower, upper, liquidity, abi.encode(msg.sender));
        payable(msg.sender).transfer(address(this).balance);
    }

    function exactInputSingle(Swap calldata it) external payable {
        swap(factory.getPool(it.sell, it.buy, it.fee), it.sell, it.amount, msg.sender, it.to);
    }

    function quoteExactInputSingle(Quote calldata it) external returns (uint256, uint160) {
        return quote(factory.getPool(it.sell, it.buy, it.fee), it.sell, it.amount);
    }
}

contract SlipstreamPeriphery is Periphery {
    struct Swap {
        address sell;
        address buy;
        int24 spacing;
        address to;
        uint256 deadline;
        uint256 amount;
        uint256 least;
        uint160 limit;
    }

    struct Quote {
        address sell;
        address buy;
        uint256 amount;
        int24 spacing;
        uint160 limit;
    }

    constructor(Wrapped coin_, Factory factory_) Wrapping(coin_) {
        factory = factory_;
    }

    // Only the spacing of Uniswap's 1% tier has pools.
    function getPool(address one, address other, int24 spacing) public view returns (Pool) {
        return factory.getPool(one, other, spacing == 200 ? 10_000 : 0);
    }

    function exactInputSingle(Swap calldata it) external payable {
        require(block.timestamp <= it.deadline);
        swap(getPool(it.sell, it.buy, it.spacing), it.sell, it.amount, msg.sender, it.to);
    }

    function quoteExactInputSingle(Quote calldata it) external returns (uint256, uint160) {
        return quote(getPool(it.sell, it.buy, it.spacing), it.sell, it.amount);
    }
}
