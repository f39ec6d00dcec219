// Stand-ins for what x402 payments pass through. They log as the real ones do, but check no
// signature, since the sandbox's wallets have no keys.
pragma solidity ^0.8.24;

import {ERC20, IERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

contract GaslessDollar is ERC20("Gasless Dollar", "GUSD") {
    mapping(address => mapping(bytes32 => bool)) public authorizationState;

    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);

    function decimals() public pure override returns (uint8) {
        return 6;
    }

    function mint(address to, uint256 value) external {
        _mint(to, value);
    }

    function transferWithAuthorization(
        address from,
        address to,
        uint256 value,
        uint256 validAfter,
        uint256 validBefore,
        bytes32 nonce,
        bytes calldata
    ) external {
        require(block.timestamp > validAfter && block.timestamp < validBefore, "not in time");
        require(!authorizationState[from][nonce], "used");
        authorizationState[from][nonce] = true;
        emit AuthorizationUsed(from, nonce);
        _transfer(from, to, value);
    }
}

// Buyers approve it in Permit2's place.
contract SettlementProxy {
    struct Permitted {
        address token;
        uint256 amount;
    }

    struct Permit {
        Permitted permitted;
        uint256 nonce;
        uint256 deadline;
    }

    struct Witness {
        address to;
        uint256 validAfter;
    }

    event Settled();

    function settle(Permit calldata permit, address owner, Witness calldata witness, bytes calldata)
        external
    {
        IERC20(permit.permitted.token).transferFrom(owner, witness.to, permit.permitted.amount);
        emit Settled();
    }
}

// Makes a busy day in few transactions: each payer is minted the price and pays it.
contract Rush {
    uint256 private made;

    function pay(GaslessDollar token, address seller, uint160 firstPayer, uint160 payers, uint256 price)
        external
    {
        for (uint160 i; i < payers; i++) {
            address payer = address(firstPayer + i);
            token.mint(payer, price);
            token.transferWithAuthorization(payer, seller, price, 0, 2 ** 64, bytes32(++made), "");
        }
    }
}
