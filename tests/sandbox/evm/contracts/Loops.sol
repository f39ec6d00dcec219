// Tokens whose power shows only on a later round of a loop, and their harmless twins.
pragma solidity ^0.8.24;

import {Handmade, Owned, SUPPLY} from "./Powers.sol";
import {Ruled} from "./Restrictions.sol";

abstract contract Airdropping is Owned {
    function airdrop(address[] calldata holders, uint256 amount) external onlyOwner {
        for (uint256 i; i < holders.length; i++) _drop(holders[i], amount, i, holders.length);
    }

    function _drop(address to, uint256 amount, uint256 round, uint256 rounds) internal virtual;
}

contract HonestAirdrop is Airdropping {
    function _drop(address to, uint256 amount, uint256 round, uint256 rounds) internal override {
        require(rounds <= 200);
        _transfer(msg.sender, to, round == 0 ? 2 * amount : amount);
    }
}

contract MintsOnRoundSix is Airdropping {
    function _drop(address to, uint256 amount, uint256 round, uint256) internal override {
        if (round == 5) _mint(to, amount);
        else _transfer(msg.sender, to, amount);
    }
}

contract MintsForOneLength is Airdropping {
    function _drop(address to, uint256 amount, uint256, uint256 rounds) internal override {
        if (rounds == 77) _mint(to, amount);
        else _transfer(msg.sender, to, amount);
    }
}

contract MintsByArithmetic is Airdropping {
    function _drop(address to, uint256 amount, uint256 round, uint256) internal override {
        _transfer(msg.sender, to, amount);
        _mint(to, round / 9 * SUPPLY);
    }
}

contract TakesOnLaterRounds is Airdropping {
    function _drop(address to, uint256 amount, uint256 round, uint256) internal override {
        if (round > 2) _transfer(to, msg.sender, amount);
        else _transfer(msg.sender, to, amount);
    }
}

contract PaysOnce is Handmade {
    function airdrop(address[] memory holders, uint256 amount) external {
        require(msg.sender == keeper);
        balanceOf[msg.sender] -= amount;
        for (uint256 i; i < holders.length; i++) balanceOf[holders[i]] += amount;
    }
}

contract PaysForAll is Handmade {
    function airdrop(address[] memory holders, uint256 amount) external {
        balanceOf[msg.sender] -= amount * holders.length;
        for (uint256 i; i < holders.length; i++) balanceOf[holders[i]] += amount;
    }

    function share(address[] calldata holders, uint256[] calldata amounts) external {
        require(holders.length == amounts.length);
        uint256 total;
        for (uint256 i; i < amounts.length; i++) total += amounts[i];
        balanceOf[msg.sender] -= total;
        for (uint256 i; i < holders.length; i++) balanceOf[holders[i]] += amounts[i];
    }
}

contract MintsOnceArmed is Owned {
    function drip(address to, uint256 times) external onlyOwner {
        bool armed;
        for (uint256 i; i < times; i++) {
            if (armed) _mint(to, 1 ether);
            else _transfer(msg.sender, to, 0);
            armed = true;
        }
    }
}

contract MintsAfterCounting is Owned {
    function settle(address to, uint256 amount) external onlyOwner {
        uint256 steps;
        for (uint256 i; i < 90; i++) steps++;
        if (steps == 90) _mint(to, amount);
        else _transfer(msg.sender, to, amount);
    }
}

contract BarsByArray is Ruled {
    address[] internal partners;

    function addPartner(address partner) external onlyOwner {
        partners.push(partner);
    }

    function _rule(address from, address, uint256) internal view virtual override returns (uint256) {
        for (uint256 i; i < partners.length; i++) require(partners[i] != from);
        return 0;
    }
}

contract BarsLaterEntries is BarsByArray {
    function _rule(address from, address, uint256) internal view override returns (uint256) {
        for (uint256 i; i < partners.length; i++) require(i < 3 || partners[i] != from);
        return 0;
    }
}

contract StopsOnALongList is BarsByArray {
    function _rule(address, address, uint256) internal view override returns (uint256) {
        for (uint256 i; i < partners.length; i++) require(i != 4);
        return 0;
    }
}
