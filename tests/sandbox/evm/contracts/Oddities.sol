// Contracts that answer in unusual ways.
pragma solidity ^0.8.24;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {PlainToken} from "./Plain.sol";

/// No metadata, and no return values.
contract BareToken {
    uint256 public totalSupply = 1e27;
    mapping(address => mapping(address => uint256)) public allowance;
    // Out of the way of any search for the balances' slot.
    uint256[777] private gap;
    mapping(address => uint256) internal shares;

    constructor() {
        shares[msg.sender] = totalSupply;
    }

    function balanceOf(address holder) public view virtual returns (uint256) {
        return shares[holder];
    }

    function approve(address spender, uint256 amount) external {
        allowance[msg.sender][spender] = amount;
    }

    function transfer(address to, uint256 amount) external {
        _move(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) external {
        allowance[from][msg.sender] -= amount;
        _move(from, to, amount);
    }

    function _move(address from, address to, uint256 amount) internal virtual {
        shares[from] -= amount;
        shares[to] += amount;
    }
}

contract Bytes32Token is BareToken {
    bytes32 public constant name = "Old Style";
    bytes32 public constant symbol = "OLD";
    uint256 public constant decimals = 18;
}

/// A huge name, a symbol that is not UTF-8, and decimals that burn all gas.
contract HostileMetadata is BareToken {
    function name() external pure returns (bytes memory text) {
        text = new bytes(200_000);
        text[0] = "A";
    }

    function symbol() external pure returns (bytes memory) {
        return hex"42ff43";
    }

    function decimals() external pure returns (uint8) {
        while (true) {}
    }
}

/// Shares a tenth of each transfer among all holders.
contract ReflectionToken is BareToken {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    address private immutable deployer = msg.sender;
    uint256 private allShares = 1e60;

    constructor() {
        shares[msg.sender] = allShares;
    }

    function balanceOf(address holder) public view override returns (uint256) {
        return shares[holder] / (allShares / totalSupply);
    }

    function _move(address from, address to, uint256 amount) internal override {
        uint256 rate = allShares / totalSupply;
        uint256 tax = from == deployer ? 0 : amount / 10;
        shares[from] -= amount * rate;
        shares[to] += (amount - tax) * rate;
        allShares -= tax * rate;
        emit Transfer(from, to, amount - tax);
    }
}

/// Every balance grows with time, by about a hundredth a month.
contract RebasingToken is BareToken {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    uint256 private immutable born = block.timestamp;

    function balanceOf(address holder) public view override returns (uint256) {
        return shares[holder] * _index() / 1e18;
    }

    function _move(address from, address to, uint256 amount) internal override {
        super._move(from, to, amount * 1e18 / _index());
        emit Transfer(from, to, amount);
    }

    function _index() private view returns (uint256) {
        return 1e18 + (block.timestamp - born) / 1 days * 3e14;
    }
}

contract SilentToken {
    function balanceOf(address) external pure returns (uint256) {
        revert();
    }

    function transfer(address, uint256) external pure {
        revert();
    }
}

/// Claims to be another token's pool, and an NFT collection too.
contract Pretender is PlainToken {
    address public immutable token0;
    address public immutable token1;
    address public immutable factory;

    constructor(address first, address second, address factory_) PlainToken("Pretender", "PRE") {
        (token0, token1, factory) = (first, second, factory_);
    }

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == 0x80ac58cd;
    }
}

contract Collection is ERC721("Pictures", "PIC") {
    uint256 public totalSupply;
}
