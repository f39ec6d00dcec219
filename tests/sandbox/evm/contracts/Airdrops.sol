// Tokens that arrive unasked.
pragma solidity ^0.8.24;

import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";

/// Shows everyone a balance, and lets nobody move it.
contract Spam {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    string public constant name = "Claim your prize";
    string public constant symbol = "PRIZE";
    uint8 public constant decimals = 18;
    uint256 public constant totalSupply = 1e27;

    function balanceOf(address) public pure returns (uint256) {
        return 5000 ether;
    }

    function announce(address to) external {
        emit Transfer(msg.sender, to, balanceOf(to));
    }
}

contract Spammer {
    address private immutable model = address(new Spam());

    function spray(address to, uint256 count) external {
        for (uint256 i; i < count; i++) Spam(Clones.clone(model)).announce(to);
    }
}
