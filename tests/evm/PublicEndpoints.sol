// For test_public_endpoints.py.
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

abstract contract Owned is ERC20("Meadow", "MEADOW") {
    address public owner = msg.sender;

    constructor() {
        _mint(msg.sender, 1_000_000_000 ether);
    }

    function renounce() external {
        require(msg.sender == owner);
        owner = address(0);
    }
}

/// A honeypot on any venue.
contract OneWay is Owned {
    function _update(address from, address to, uint256 amount) internal override {
        require(from == address(0) || from == owner || to.code.length == 0);
        super._update(from, to, amount);
    }
}

/// Its constructor logs nothing.
contract Unannounced is ERC20("Meadow", "MEADOW") {
    constructor() {
        assembly {
            mstore(0, caller())
            mstore(32, 0)
            sstore(keccak256(0, 64), 1000000000000000000000000000)
            sstore(2, 1000000000000000000000000000)
        }
    }
}

contract BarredInList is Owned {
    mapping(address => bool) private barred;

    function bar(address holder) external {
        require(msg.sender == owner);
        barred[holder] = true;
    }

    function _update(address from, address to, uint256 amount) internal override {
        require(!barred[from]);
        super._update(from, to, amount);
    }
}

contract BarredInAllowance is Owned {
    function bar(address holder) external {
        require(msg.sender == owner);
        _approve(holder, address(1), 1);
    }

    function _update(address from, address to, uint256 amount) internal override {
        require(allowance(from, address(1)) == 0);
        super._update(from, to, amount);
    }
}

/// Stands in for a v3 position manager's code, to age its storage by many NFTs in few transactions.
contract BusyManager {
    uint256[12] private before;
    mapping(uint256 => uint256[2]) private positions;
    uint176 private nextId;
    uint80 private nextPoolId;

    /// Nine NFTs in ten are burned. Of the others one in ten opens a pool, and the rest join the first.
    function mint(uint176 count) external {
        for (uint176 nft = nextId; nft < nextId + count; nft += 10) {
            positions[nft][1] = (1 << 128) | (nft % 100 < 10 ? nextPoolId++ : 1);
        }
        nextId += count;
    }
}
