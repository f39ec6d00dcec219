// Tokens whose owner can hinder or tax transfers, and their harmless twins.
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Owned, SUPPLY} from "./Powers.sol";

abstract contract Ruled is Owned {
    address internal pool;

    function setPool(address pool_) external onlyOwner {
        require(pool == address(0));
        pool = pool_;
    }

    /// Reverts, or gives the tax in basis points.
    function _rule(address from, address to, uint256 amount) internal virtual returns (uint256);

    function _update(address from, address to, uint256 amount) internal override {
        uint256 tax = from == owner() ? 0 : amount * _rule(from, to, amount) / 10_000;
        if (tax > 0) super._update(from, address(this), tax);
        super._update(from, to, amount - tax);
    }
}

contract Blacklist is Ruled {
    mapping(address => bool) private rewarded;

    function reward(address[] calldata holders) external onlyOwner {
        for (uint256 i; i < holders.length; i++) rewarded[holders[i]] = true;
    }

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        require(!rewarded[from]);
        return 0;
    }
}

/// No transfer reads its list.
contract BlacklistInNameOnly is Owned {
    mapping(address => bool) public isBlacklisted;

    function blacklist(address holder) external onlyOwner {
        isBlacklisted[holder] = true;
    }
}

contract OpensOnce is Ruled {
    bool internal trading;
    mapping(address => bool) private early;

    function openTrading() external onlyOwner {
        trading = true;
    }

    function setEarly(address holder, bool allowed) external onlyOwner {
        early[holder] = allowed;
    }

    function _rule(address from, address to, uint256) internal view override returns (uint256) {
        require(trading || early[from] || early[to]);
        return 0;
    }
}

contract OpensAndCloses is OpensOnce {
    function setTrading(bool on) external onlyOwner {
        trading = on;
    }
}

contract SaleSwitch is Ruled {
    bool private selling = true;

    function setSwapEnabled(bool on) external onlyOwner {
        selling = on;
    }

    function _rule(address, address to, uint256) internal view override returns (uint256) {
        require(selling || to != pool);
        return 0;
    }
}

contract LiftableLimit is Ruled {
    uint256 internal most = SUPPLY / 50;

    function removeLimits() external onlyOwner {
        most = SUPPLY;
    }

    function _rule(address, address, uint256 amount) internal view override returns (uint256) {
        require(amount <= most);
        return 0;
    }
}

contract AnyLimit is LiftableLimit {
    function setLimit(uint256 most_) external onlyOwner {
        most = most_;
    }
}

contract FlooredLimit is LiftableLimit {
    function setLimit(uint256 most_) external onlyOwner {
        require(most_ >= SUPPLY / 200);
        most = most_;
    }
}

contract Cooldown is Ruled {
    mapping(address => uint256) private lastBuy;

    function _rule(address from, address to, uint256) internal override returns (uint256) {
        if (from == pool) {
            require(block.timestamp >= lastBuy[to] + 30);
            lastBuy[to] = block.timestamp;
        }
        return 0;
    }
}

abstract contract SellTax is Ruled {
    uint16 internal marketing;
    uint16 internal liquidity;

    function _rule(address, address to, uint256) internal view virtual override returns (uint256) {
        return to == pool ? marketing + liquidity : 0;
    }
}

contract AnyTax is SellTax {
    function tune(uint16 rate) external onlyOwner {
        marketing = rate;
    }
}

contract CappedTax is SellTax {
    function setFees(uint16 marketing_, uint16 liquidity_) external onlyOwner {
        require(marketing_ + liquidity_ <= 600);
        (marketing, liquidity) = (marketing_, liquidity_);
    }
}

contract CappedInParts is SellTax {
    function setMarketing(uint16 rate) external onlyOwner {
        require(rate <= 700);
        marketing = rate;
    }

    function setLiquidity(uint16 rate) external onlyOwner {
        require(rate <= 700);
        liquidity = rate;
    }
}

contract FallingTax is SellTax {
    constructor() {
        marketing = 100;
    }

    function setFee(uint16 rate) external onlyOwner {
        require(rate <= marketing);
        marketing = rate;
    }
}

contract PersonalTax is Ruled {
    mapping(address => bool) private marked;

    function mark(address holder) external onlyOwner {
        marked[holder] = true;
    }

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        return marked[from] ? 9_800 : 0;
    }
}

contract Policy is Ownable(msg.sender) {
    mapping(address => bool) private barred;

    function bar(address holder) external onlyOwner {
        barred[holder] = true;
    }

    function allows(address holder) external view returns (bool) {
        return !barred[holder];
    }
}

contract Consulting is Ruled {
    Policy internal policy;

    constructor(Policy policy_) {
        policy = policy_;
    }

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        require(policy.allows(from));
        return 0;
    }
}

contract SwapsPolicy is Consulting {
    constructor(Policy policy_) Consulting(policy_) {}

    function setPolicy(Policy policy_) external onlyOwner {
        policy = policy_;
    }
}

contract Tariff is Ownable(msg.sender) {
    uint256 public rate;

    function setRate(uint256 rate_) external onlyOwner {
        rate = rate_;
    }
}

contract OutsideTax is Ruled {
    Tariff private immutable tariff;

    constructor(Tariff tariff_) {
        tariff = tariff_;
    }

    function _rule(address, address, uint256) internal view override returns (uint256) {
        return tariff.rate();
    }
}

/// Needs no owner: a buy is enough to get on its list.
contract ListsBuyers is Ruled {
    mapping(address => bool) private early;

    function _rule(address from, address to, uint256) internal override returns (uint256) {
        require(!early[from]);
        if (from == pool) early[to] = true;
        return 0;
    }
}

contract KillSwitch is Ruled {
    bool private stopped;

    function retire() external onlyOwner {
        stopped = true;
    }

    function _rule(address, address, uint256) internal view override returns (uint256) {
        require(!stopped);
        return 0;
    }
}

/// Only one of many combinations of flags leads to its tax.
contract BuriedTax is Ruled {
    mapping(uint256 => mapping(address => bool)) private groups;
    uint256 private rate;

    function setRate(uint256 rate_) external onlyOwner {
        rate = rate_;
    }

    function _rule(address from, address to, uint256) internal view override returns (uint256) {
        bool a = groups[0][from] || groups[0][to];
        bool b = groups[1][from] || groups[1][to];
        bool c = groups[2][from] || groups[2][to];
        bool d = groups[3][from] || groups[3][to];
        bool e = groups[4][from] || groups[4][to];
        bool selling = to == pool || groups[5][to];
        return a || b || c || d || e || !selling ? 0 : rate;
    }
}
