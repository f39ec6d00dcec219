// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

contract StockToken is ERC20("", "") {
    uint256 public uiMultiplier;
    uint256 public newUIMultiplier;
    uint256 public effectiveAt;
    bool public paused;
    bool public oraclePaused;

    function mint(uint256 amount) external {
        _mint(msg.sender, amount);
    }

    function set(uint256 current, uint256 next, uint256 time, bool stop, bool stopOracle) external {
        (uiMultiplier, newUIMultiplier, effectiveAt) = (current, next, time);
        (paused, oraclePaused) = (stop, stopOracle);
    }
}

contract Feed {
    uint8 public constant decimals = 8;
    int256 answer;
    uint256 updated;

    function set(int256 price, uint256 age) external {
        (answer, updated) = (price, block.timestamp - age);
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return (1, answer, updated, updated, 1);
    }
}
