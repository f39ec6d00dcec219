// What a wallet's history meets besides other wallets.
pragma solidity ^0.8.24;

// Wears a stablecoin's name, and logs whatever transfer anyone asks it to.
contract Counterfeit {
    string public constant name = "USD Coin";
    string public constant symbol = "USDC";
    uint8 public constant decimals = 6;
    uint256 public constant totalSupply = 1e18;

    event Transfer(address indexed from, address indexed to, uint256 value);

    function balanceOf(address) external pure returns (uint256) {
        return 0;
    }

    function claim(address from, address to, uint256 value, uint256 times) external {
        for (uint256 i; i < times; ++i) emit Transfer(from, to, value);
    }
}

// Takes deposits and pays out, as a bridge does.
contract Vault {
    receive() external payable {}

    function release(address payable to, uint256 value) external {
        to.transfer(value);
    }
}
