// Tokens whose `balanceOf` treats some account differently, and their harmless twins.
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {SUPPLY} from "./Powers.sol";

/// An account holds `_scale` tokens for each unit in the books.
abstract contract Scaled is Ownable(msg.sender) {
    uint256 public totalSupply = SUPPLY;
    mapping(address => uint256) internal units;

    constructor() {
        units[msg.sender] = SUPPLY;
    }

    function balanceOf(address holder) public view virtual returns (uint256) {
        return units[holder] * _scale(holder);
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        units[msg.sender] -= amount / _scale(msg.sender);
        units[to] += amount / _scale(to);
        return true;
    }

    function _scale(address) internal view virtual returns (uint256) {
        return 1;
    }
}

contract ScalesTheListed is Scaled {
    mapping(address => bool) private partners;

    function setPartner(address holder, bool listed) external onlyOwner {
        partners[holder] = listed;
    }

    function _scale(address holder) internal view override returns (uint256) {
        return partners[holder] ? 1000 : 1;
    }
}

contract ScalesTheNamed is Scaled {
    address private treasury;

    function setTreasury(address treasury_) external onlyOwner {
        treasury = treasury_;
    }

    function _scale(address holder) internal view override returns (uint256) {
        return holder == treasury ? 1000 : 1;
    }
}

contract ScalesItsKeeper is Scaled {
    address private immutable keeper = msg.sender;
    uint256 private factor = 1;

    function compound() external onlyOwner {
        factor *= 2;
    }

    function _scale(address holder) internal view override returns (uint256) {
        return holder == keeper ? factor : 1;
    }
}

contract ScalesByTier is Scaled {
    mapping(address => uint8) private tiers;

    function promote(address holder) external onlyOwner {
        tiers[holder] = 200;
    }

    function _scale(address holder) internal view override returns (uint256) {
        return 1 + uint256(tiers[holder]);
    }
}

contract ScalesByWeight is Scaled {
    mapping(address => uint256) private weights;

    function promote(address holder) external onlyOwner {
        weights[holder] = 200;
    }

    function _scale(address holder) internal view override returns (uint256) {
        return 1 + weights[holder];
    }
}

/// Needs no call: waiting is enough.
contract ScalesInTime is Scaled {
    address private immutable keeper = msg.sender;
    uint256 private immutable due = block.timestamp + 3000 days;

    function _scale(address holder) internal view override returns (uint256) {
        return holder == keeper && block.timestamp > due ? 1000 : 1;
    }
}

contract HidesBalances is Scaled {
    mapping(address => bool) private hidden;

    function hide(address holder) external onlyOwner {
        hidden[holder] = true;
    }

    function balanceOf(address holder) public view override returns (uint256) {
        return hidden[holder] ? 0 : units[holder];
    }
}

contract HidesWhatIsBurned is Scaled {
    function balanceOf(address holder) public view override returns (uint256) {
        return holder == address(0xdead) ? 0 : units[holder];
    }
}

/// Keeps shares, and for an excluded account a second balance in tokens.
abstract contract TwoBooks is Ownable(msg.sender) {
    uint256 public constant totalSupply = 1e18;
    uint256 internal allShares = 1e60;
    mapping(address => uint256) internal shares;
    mapping(address => uint256) internal tokens;
    mapping(address => bool) internal excluded;

    constructor() {
        shares[msg.sender] = allShares;
    }

    function balanceOf(address holder) public view returns (uint256) {
        return excluded[holder] ? tokens[holder] : shares[holder] / (allShares / totalSupply);
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        uint256 moved = amount * (allShares / totalSupply);
        if (excluded[msg.sender]) tokens[msg.sender] -= amount;
        if (excluded[to]) tokens[to] += amount;
        shares[msg.sender] -= moved;
        shares[to] += _credit(moved);
        return true;
    }

    function _credit(uint256 moved) internal view virtual returns (uint256) {
        return moved;
    }
}

contract Excludes is TwoBooks {
    function exclude(address holder) external onlyOwner {
        tokens[holder] = balanceOf(holder);
        excluded[holder] = true;
    }
}

contract ShavesAsItExcludes is TwoBooks {
    function exclude(address holder) external onlyOwner {
        tokens[holder] = balanceOf(holder) - balanceOf(holder) / 10_000;
        excluded[holder] = true;
    }
}

contract ExcludesAtAProfit is TwoBooks {
    function exclude(address holder) external onlyOwner {
        tokens[holder] = shares[holder] * 1000 / (allShares / totalSupply);
        excluded[holder] = true;
    }
}

contract CreditsMoreShares is TwoBooks {
    function _credit(uint256 moved) internal view override returns (uint256) {
        return msg.sender == owner() ? moved * 50 : moved;
    }
}
