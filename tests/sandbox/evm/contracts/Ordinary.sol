// Honest tokens, written as most are.
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Burnable} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Burnable.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {Issued, SUPPLY} from "./Powers.sol";
import {IRouter} from "./Trading.sol";

contract Batching is ERC20("Batch", "BATCH"), ERC20Burnable, ERC20Permit("Batch") {
    constructor() {
        _mint(msg.sender, SUPPLY);
    }

    function batch(address[] calldata to, uint256[] calldata amounts) external {
        require(to.length == amounts.length);
        for (uint256 i; i < to.length; i++) _transfer(msg.sender, to[i], amounts[i]);
    }
}

/// Public mappings, unchecked credits and a permit of its own.
contract Lean {
    string public name = "Lean";
    string public symbol = "LEAN";
    uint8 public immutable decimals = 18;
    uint256 public totalSupply = SUPPLY;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    mapping(address => uint256) public nonces;

    event Transfer(address indexed from, address indexed to, uint256 amount);

    constructor() {
        balanceOf[msg.sender] = SUPPLY;
        emit Transfer(address(0), msg.sender, SUPPLY);
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function permit(address by, address spender, uint256 amount, uint8 v, bytes32 r, bytes32 s)
        external
    {
        bytes32 digest = keccak256(abi.encode(this, spender, amount, nonces[by]++));
        address signer = ecrecover(digest, v, r, s);
        require(signer != address(0) && signer == by);
        allowance[signer][spender] = amount;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return _move(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        if (allowance[from][msg.sender] < type(uint256).max) allowance[from][msg.sender] -= amount;
        return _move(from, to, amount);
    }

    function _move(address from, address to, uint256 amount) private returns (bool) {
        balanceOf[from] -= amount;
        unchecked {
            balanceOf[to] += amount;
        }
        emit Transfer(from, to, amount);
        return true;
    }
}

contract FixedTax is Issued {
    address private immutable treasury = msg.sender;

    function _update(address from, address to, uint256 amount) internal override {
        uint256 tax = from == address(0) || from == treasury ? 0 : amount / 100;
        if (tax > 0) super._update(from, treasury, tax);
        super._update(from, to, amount - tax);
    }
}

/// Its owner can only move the rates within a cap, and choose who is exempt and who is paid.
contract CappedRates is Issued, Ownable(msg.sender) {
    address internal pool;
    address public wallet = msg.sender;
    uint256 public buyTax = 1;
    uint256 public sellTax = 1;
    mapping(address => bool) public exempt;

    constructor() {
        exempt[msg.sender] = exempt[address(this)] = true;
    }

    function setPool(address pool_) external onlyOwner {
        require(pool == address(0));
        pool = pool_;
    }

    function setTaxes(uint256 buy, uint256 sell) external onlyOwner {
        require(buy <= 5 && sell <= 5);
        (buyTax, sellTax) = (buy, sell);
    }

    function setExempt(address holder, bool isExempt) external onlyOwner {
        exempt[holder] = isExempt;
    }

    function setWallet(address wallet_) external onlyOwner {
        require(wallet_ != address(0));
        wallet = wallet_;
    }

    function _collector() internal view virtual returns (address) {
        return wallet;
    }

    function _update(address from, address to, uint256 amount) internal virtual override {
        uint256 tax;
        if (from != address(0) && !exempt[from] && !exempt[to]) {
            if (from == pool) tax = amount * buyTax / 100;
            else if (to == pool) tax = amount * sellTax / 100;
        }
        if (tax > 0) super._update(from, _collector(), tax);
        super._update(from, to, amount - tax);
    }
}

contract SwapsBack is CappedRates {
    IRouter private immutable router;
    uint256 public threshold = SUPPLY / 10_000;
    bool private swapping;

    constructor(IRouter router_) {
        router = router_;
    }

    receive() external payable {}

    function setThreshold(uint256 threshold_) external onlyOwner {
        threshold = threshold_;
    }

    function manualSwap() external {
        require(msg.sender == wallet);
        _swapBack(balanceOf(address(this)));
    }

    function _collector() internal view override returns (address) {
        return address(this);
    }

    function _update(address from, address to, uint256 amount) internal override {
        if (from != address(0) && to == pool && !swapping && !exempt[from]) {
            if (balanceOf(address(this)) >= threshold) _swapBack(threshold);
        }
        super._update(from, to, amount);
    }

    function _swapBack(uint256 amount) private {
        swapping = true;
        address[] memory path = new address[](2);
        (path[0], path[1]) = (address(this), router.WETH());
        _approve(address(this), address(router), amount);
        router.swapExactTokensForETHSupportingFeeOnTransferTokens(
            amount, 0, path, address(this), block.timestamp
        );
        if (address(this).balance > 0) payable(wallet).transfer(address(this).balance);
        swapping = false;
    }
}

/// Keeps each holder's votes beside the balance, so a balance planted alone cannot be spent.
contract Voting is ERC20("Voting", "VOTE") {
    mapping(address => uint256) public votes;

    constructor() {
        _mint(msg.sender, SUPPLY);
    }

    function _update(address from, address to, uint256 amount) internal virtual override {
        if (from != address(0)) {
            require(votes[from] >= amount, "too few votes");
            votes[from] -= amount;
        }
        votes[to] += amount;
        super._update(from, to, amount);
    }
}

contract PausableVoting is Voting, Ownable(msg.sender) {
    bool public paused;

    function setPaused(bool value) external onlyOwner {
        paused = value;
    }

    function _update(address from, address to, uint256 amount) internal override {
        require(!paused, "paused");
        super._update(from, to, amount);
    }
}
