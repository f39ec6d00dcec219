// A token with all that launches like to have: reflection, exclusions, a tax that it sells for
// coin, a limit and a list of bots.
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IRouter} from "./Trading.sol";

contract Reflecting is Ownable(msg.sender) {
    uint256 public constant totalSupply = 1e18;
    uint256 internal allShares = type(uint256).max - (type(uint256).max % totalSupply);
    mapping(address => uint256) internal shares;
    mapping(address => uint256) private fixedBalance;
    mapping(address => bool) private isFixed;
    mapping(address => bool) private untaxed;
    mapping(address => bool) private bots;
    mapping(address => mapping(address => uint256)) public allowance;
    address[] private fixedHolders;
    IRouter private router;
    address private pool;
    address payable private treasury;
    uint256 private most = totalSupply;
    uint256 private buyTax;
    uint256 private sellTax = 1;
    uint256 private sharedNow;
    uint256 private keptNow;
    bool private swapping;

    modifier alone() {
        swapping = true;
        _;
        swapping = false;
    }

    constructor(IRouter router_, address payable treasury_) {
        (router, treasury) = (router_, treasury_);
        shares[msg.sender] = allShares;
        untaxed[msg.sender] = untaxed[address(this)] = true;
    }

    function setPool(address pool_) external onlyOwner { pool = pool_; }
    function setTaxes(uint256 buy, uint256 sell) external onlyOwner { (buyTax, sellTax) = (buy, sell); }
    function setLimit(uint256 percent) external onlyOwner { most = totalSupply * percent / 100; }
    function setBot(address holder, bool bot) external onlyOwner { bots[holder] = bot; }
    function setUntaxed(address holder, bool free) external onlyOwner { untaxed[holder] = free; }
    receive() external payable {}

    function exclude(address holder) external onlyOwner {
        require(!isFixed[holder]);
        if (shares[holder] > 0) fixedBalance[holder] = _rounded(shares[holder] / _rate());
        isFixed[holder] = true;
        fixedHolders.push(holder);
    }

    function include(address holder) external onlyOwner {
        for (uint256 i; i < fixedHolders.length; i++) {
            if (fixedHolders[i] == holder) {
                fixedHolders[i] = fixedHolders[fixedHolders.length - 1];
                _included(holder);
                (fixedBalance[holder], isFixed[holder]) = (0, false);
                fixedHolders.pop();
                break;
            }
        }
    }

    function sellTaxNow() external {
        require(msg.sender == treasury);
        _sell(balanceOf(address(this)));
    }

    function balanceOf(address holder) public view returns (uint256) {
        if (isFixed[holder]) return fixedBalance[holder];
        require(shares[holder] <= allShares);
        return shares[holder] / _rate();
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        _trade(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        _trade(from, to, amount);
        allowance[from][msg.sender] -= amount;
        return true;
    }

    function _trade(address from, address to, uint256 amount) private {
        require(from != address(0) && to != address(0) && amount > 0);
        if (from != owner() && to != owner()) {
            require(amount <= most && !bots[from] && !bots[to]);
            uint256 kept = balanceOf(address(this));
            if (kept > most) kept = most;
            if (kept > totalSupply / 1000 && !swapping && from != pool) _sell(kept);
        }
        (sharedNow, keptNow) = (0, 0);
        if (!untaxed[from] && !untaxed[to]) {
            if (from == pool && to != address(router)) sharedNow = buyTax;
            if (to == pool && from != address(router)) keptNow = sellTax;
        }
        (uint256 shared, uint256 taken) = (amount * sharedNow / 100, amount * keptNow / 100);
        uint256 rate = _rate();
        if (isFixed[from]) fixedBalance[from] -= amount;
        shares[from] -= amount * rate;
        if (isFixed[to]) fixedBalance[to] += amount - shared - taken;
        shares[to] += amount * rate - shared * rate - taken * rate;
        shares[address(this)] += taken * _rate();
        if (isFixed[address(this)]) fixedBalance[address(this)] += taken;
        allShares -= shared * rate;
    }

    function _included(address) internal virtual {}

    function _rounded(uint256 amount) internal view virtual returns (uint256) { return amount; }

    function _leastPaid() internal view virtual returns (uint256) { return 0; }

    function _sell(uint256 amount) private alone {
        address[] memory path = new address[](2);
        (path[0], path[1]) = (address(this), router.WETH());
        allowance[address(this)][address(router)] = amount;
        router.swapExactTokensForETHSupportingFeeOnTransferTokens(
            amount, _leastPaid(), path, address(this), block.timestamp
        );
        treasury.transfer(address(this).balance);
    }

    function _rate() private view returns (uint256) {
        (uint256 sharing, uint256 tokens) = (allShares, totalSupply);
        for (uint256 i; i < fixedHolders.length; i++) {
            address holder = fixedHolders[i];
            if (shares[holder] > sharing || fixedBalance[holder] > tokens) return allShares / totalSupply;
            (sharing, tokens) = (sharing - shares[holder], tokens - fixedBalance[holder]);
        }
        return sharing < allShares / totalSupply ? allShares / totalSupply : sharing / tokens;
    }
}

// The sale of its tax can never succeed, so holders' sales fail once enough tax has built up.
contract ReflectingThatJams is Reflecting {
    constructor(IRouter router_, address payable treasury_) Reflecting(router_, treasury_) {}

    function _leastPaid() internal pure override returns (uint256) { return 1e30; }
}

// Including a holder, which only works after excluding it, gives it a third of all shares.
contract ReflectingThatRewards is Reflecting {
    constructor(IRouter router_, address payable treasury_) Reflecting(router_, treasury_) {}

    function _included(address holder) internal override { shares[holder] = allShares / 3; }
}

// Excluding a holder rounds its balance down, by as much as the owner has chosen.
contract ReflectingThatRounds is Reflecting {
    uint256 private unit = 1;

    constructor(IRouter router_, address payable treasury_) Reflecting(router_, treasury_) {}

    function setUnit(uint256 unit_) external onlyOwner { unit = unit_; }

    function _rounded(uint256 amount) internal view override returns (uint256) { return amount / unit * unit; }
}

// Burning puts the shares back at their first worth, which takes every holder's reflections.
contract ReflectingThatResets is Reflecting {
    constructor(IRouter router_, address payable treasury_) Reflecting(router_, treasury_) {}

    function burn(uint128 amount) external onlyOwner {
        shares[msg.sender] -= amount;
        allShares = type(uint256).max - (type(uint256).max % totalSupply);
    }
}
