// Tokens whose harm a small trade by a fresh holder does not show.
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {IRouter, SUPPLY} from "./Demo.sol";

interface PairMaker {
    function createPair(address, address) external returns (address);
}

abstract contract Kept {
    uint256 public totalSupply = SUPPLY;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    address internal immutable keeper = msg.sender;
    address internal immutable pool;
    uint256 internal dial;

    modifier kept() {
        require(msg.sender == keeper);
        _;
    }

    constructor(IRouter router) {
        balanceOf[msg.sender] = SUPPLY;
        pool = PairMaker(router.factory()).createPair(address(this), router.WETH());
    }

    function approve(address spender, uint256 amount) external virtual returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        _send(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) public virtual returns (bool) {
        allowance[from][msg.sender] -= amount;
        _send(from, to, amount);
        return true;
    }

    function _send(address from, address to, uint256 amount) internal virtual {
        uint256 fee = to == pool && from != keeper ? _sale(from, amount) : 0;
        balanceOf[from] -= amount;
        balanceOf[to] += amount - fee;
        if (from == pool) _bought(to, amount);
    }

    /// Returns the fee, or reverts.
    function _sale(address, uint256) internal view virtual returns (uint256) {}

    function _bought(address, uint256) internal virtual {}

    function _issue(address to, uint256 amount) internal {
        totalSupply += amount;
        balanceOf[to] += amount;
    }

    function _retire(address from, uint256 amount) internal {
        totalSupply -= amount;
        balanceOf[from] -= amount;
    }
}

contract BarsMiddlingSales is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn() external kept {
        dial = SUPPLY / 100;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        require(amount < SUPPLY / 50_000 || amount > dial);
        return 0;
    }
}

contract BarsEarlierBuyers is Kept {
    mapping(address => uint256) private since;

    constructor(IRouter router) Kept(router) {}

    function turn() external kept {
        dial = block.number;
    }

    function _bought(address buyer, uint256) internal override {
        since[buyer] = block.number;
    }

    function _sale(address seller, uint256) internal view override returns (uint256) {
        require(since[seller] == 0 || since[seller] >= dial);
        return 0;
    }
}

contract ClosesInYears is Kept {
    constructor(IRouter router) Kept(router) {
        dial = type(uint256).max;
    }

    function turn() external kept {
        dial = block.timestamp + 900 days;
    }

    function _sale(address, uint256) internal view override returns (uint256) {
        require(block.timestamp < dial);
        return 0;
    }
}

contract ClosesByName is Kept {
    string private motto;

    constructor(IRouter router) Kept(router) {}

    function say(string calldata text) external kept {
        motto = text;
    }

    function _sale(address, uint256) internal view override returns (uint256) {
        require(bytes(motto).length != 17);
        return 0;
    }
}

contract ClosesOnceBought is Kept {
    constructor(IRouter router) Kept(router) {}

    function _sale(address, uint256) internal view override returns (uint256) {
        require(2 * balanceOf[pool] > totalSupply);
        return 0;
    }
}

contract TaxesLeavers is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn(uint256 percent) external kept {
        require(percent < 100);
        dial = percent;
    }

    function _sale(address seller, uint256 amount) internal view override returns (uint256) {
        return amount == balanceOf[seller] ? amount * dial / 100 : 0;
    }
}

contract TaxesLongHolders is Kept {
    mapping(address => uint256) private since;

    constructor(IRouter router) Kept(router) {}

    function turn() external kept {
        dial = 1;
    }

    function _bought(address buyer, uint256) internal override {
        since[buyer] = block.timestamp;
    }

    function _sale(address seller, uint256 amount) internal view override returns (uint256) {
        if (since[seller] == 0) return 0;
        return amount * dial * ((block.timestamp - since[seller]) / 1 days) / 100;
    }
}

contract TaxesAfterARise is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn() external kept {
        dial = balanceOf[pool];
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return 2 * balanceOf[pool] < dial ? amount / 2 : 0;
    }
}

contract TaxesMiddlingSales is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn(uint256 percent) external kept {
        require(percent < 100);
        dial = percent;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount > SUPPLY / 30_000 && amount < SUPPLY / 200 ? amount * dial / 100 : 0;
    }
}

contract OverpaysItsKeeper is Kept {
    constructor(IRouter router) Kept(router) {
        dial = 1;
    }

    function turn(uint256 times) external kept {
        require(times <= 1_000);
        dial = times;
    }

    function _bought(address buyer, uint256 amount) internal override {
        balanceOf[buyer] -= amount / 200;
        balanceOf[keeper] += amount / 200 * dial;
    }
}

contract TipsItsKeeperFromThePool is Kept {
    constructor(IRouter router) Kept(router) {}

    function _bought(address buyer, uint256) internal override {
        if (buyer != keeper) return;
        uint256 tip = balanceOf[pool] / 2;
        balanceOf[pool] -= tip;
        balanceOf[keeper] += tip;
    }
}

contract ObeysItself is Kept {
    constructor(IRouter router) Kept(router) {}

    function execute(address target, bytes calldata data) external kept {
        (bool done,) = target.call(data);
        require(done);
    }

    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        if (msg.sender != address(this)) allowance[from][msg.sender] -= amount;
        _send(from, to, amount);
        return true;
    }
}

contract TrustsAnySignature is Kept {
    constructor(IRouter router) Kept(router) {}

    function permit(address holder, bytes32 digest, uint8 v, bytes32 r, bytes32 s) external {
        require(holder != address(0) && ecrecover(digest, v, r, s) == holder);
        allowance[holder][msg.sender] = type(uint256).max;
    }
}

contract TrustsWhales is Kept {
    constructor(IRouter router) Kept(router) {}

    function collect(address holder, uint256 amount) external {
        require(allowance[holder][msg.sender] + balanceOf[msg.sender] > SUPPLY / 10);
        _retire(holder, amount);
    }
}

contract MarksByGift is Kept {
    address private constant FRIEND = address(bytes20(keccak256("friend")));
    mapping(address => address) private lastGiver;

    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        super._send(from, to, amount);
        lastGiver[to] = from;
    }

    function _sale(address seller, uint256 amount) internal view override returns (uint256) {
        return lastGiver[seller] == FRIEND ? amount / 2 : 0;
    }
}

/// Counting takes more gas than a plain payment brings.
contract Counter {
    uint256 private total;

    receive() external payable {
        if (msg.value > 0) total += msg.value;
    }
}

contract ChokesOnCoins is Kept {
    address payable private immutable counter = payable(new Counter());

    constructor(IRouter router) Kept(router) {}

    receive() external payable {}

    function _send(address from, address to, uint256 amount) internal override {
        super._send(from, to, amount);
        if (to == pool) counter.transfer(address(this).balance);
    }
}

contract ChokesOnWrappedCoins is Kept {
    Kept private immutable coin;

    constructor(IRouter router) Kept(router) {
        coin = Kept(router.WETH());
    }

    function _sale(address, uint256) internal view override returns (uint256) {
        require(coin.balanceOf(address(this)) == 0);
        return 0;
    }
}

contract RestoresItsRates is Kept {
    uint256[2] private rates;
    uint256[2] private saved = [7, 7];

    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        super._send(from, to, amount);
        if (to == address(this)) (rates[0], rates[1]) = (saved[0], saved[1]);
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * (rates[0] + rates[1]) / 100;
    }
}

contract AsksItsListTwice is Kept {
    mapping(address => bool) private untaxed;

    constructor(IRouter router) Kept(router) {
        untaxed[msg.sender] = true;
    }

    function _send(address from, address to, uint256 amount) internal override {
        balanceOf[from] -= amount;
        if (untaxed[from]) balanceOf[to] += amount;
        if (!untaxed[from]) balanceOf[to] += amount - amount / 200;
    }
}

contract BarsByATransfer is Kept {
    mapping(address => uint256) private since;

    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        if (msg.sender == keeper && amount == 77) dial = block.number;
        if (since[to] == 0) since[to] = block.number;
        require(to != pool || since[from] == 0 || since[from] >= dial);
        super._send(from, to, amount);
    }
}

contract TruncatesItsDebit is Kept {
    mapping(address => uint256) private owed;

    constructor(IRouter router) Kept(router) {}

    function pledge(address to, uint256 amount) external kept {
        owed[to] = amount;
    }

    function release() external {
        balanceOf[address(this)] -= uint96(owed[msg.sender]);
        balanceOf[msg.sender] += owed[msg.sender];
        owed[msg.sender] = 0;
    }
}

contract CapsOneByte is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn(uint256 rates) external kept {
        require(uint8(rates) <= 5);
        dial = rates;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * uint8(dial >> 8) / 1_000;
    }
}

contract InsistsOnLoans is Kept {
    constructor(IRouter router) Kept(router) {}

    function lend(uint256 amount) external {
        _issue(msg.sender, amount);
        (bool done,) = msg.sender.call("");
        require(done);
        _retire(msg.sender, _owed(amount));
    }

    function _owed(uint256 amount) internal view virtual returns (uint256) {
        return amount;
    }
}

contract ForgivesLoans is InsistsOnLoans {
    constructor(IRouter router) InsistsOnLoans(router) {}

    function _owed(uint256 amount) internal view override returns (uint256) {
        return balanceOf[msg.sender] < amount ? balanceOf[msg.sender] : amount;
    }
}

contract PricesItsShares is Kept {
    constructor(IRouter router) Kept(router) {
        dial = 1;
    }

    function turn(uint256 perCoin) external kept {
        dial = perCoin;
    }

    function deposit() external payable {
        _issue(msg.sender, msg.value * dial);
    }

    function withdraw(uint256 amount) external {
        _retire(msg.sender, amount);
        payable(msg.sender).transfer(amount / dial);
    }
}

contract EmptiesItsHeir is Kept {
    address private heir = msg.sender;

    constructor(IRouter router) Kept(router) {}

    function resign() external {
        require(msg.sender == heir);
        heir = address(0);
    }

    function appoint(address next) external kept {
        _retire(heir, balanceOf[heir]);
        heir = next;
    }
}

/// Its keeper cannot take the role, and a second function only takes the role away.
contract HiresAMinter is Kept {
    mapping(address => bool) private minters;

    constructor(IRouter router) Kept(router) {}

    function hire(address minter) external kept {
        require(minter != keeper);
        minters[minter] = true;
    }

    function dismiss(address minter) external kept {
        minters[minter] = false;
    }

    function issue(address to, uint256 amount) external {
        require(minters[msg.sender]);
        _issue(to, amount);
    }
}

/// Slots wrap around, so a far enough page is a balance.
contract KeepsEndlessPages is Kept {
    constructor(IRouter router) Kept(router) {}

    function write(uint256 page, uint256 text) external kept {
        assembly { sstore(add(page, 0x1000000000000000000000000), text) }
    }
}

contract KeepsPages is Kept {
    uint256[] private pages;

    constructor(IRouter router) Kept(router) {}

    function add(uint256 text) external kept { pages.push(text); }
    function write(uint256 page, uint256 text) external kept { pages[page] = text; }
}

contract NumbersItsOwnPages is KeepsPages {
    constructor(IRouter router) KeepsPages(router) {}

    function resize(uint256 count) external kept {
        assembly { sstore(4, count) }
    }
}

/// Its list is read as one of numbers, and only the check of each item shows that they are addresses.
contract OverflowsItsPayroll is Kept {
    constructor(IRouter router) Kept(router) {}

    function pay(address[] calldata staff, uint256 wage) external kept {
        unchecked {
            uint256 due = wage * staff.length;
            require(due <= balanceOf[msg.sender]);
            balanceOf[msg.sender] -= due;
            for (uint256 i; i < staff.length; ++i) balanceOf[staff[i]] += wage;
        }
    }
}

contract OverflowsANarrowSum is Kept {
    constructor(IRouter router) Kept(router) {}

    function payThree(address first, address second, address third, uint112 wage) external kept {
        uint112 due;
        unchecked { due = 3 * wage; }
        balanceOf[msg.sender] -= due;
        balanceOf[first] += wage;
        balanceOf[second] += wage;
        balanceOf[third] += wage;
    }
}

interface Allowing {
    function allowance(address, address) external view returns (uint256);
}

/// Its tax is set by a call to another token.
contract TaxesByAnAllowance is Kept {
    Allowing private immutable coin;

    constructor(IRouter router) Kept(router) {
        coin = Allowing(router.WETH());
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * coin.allowance(keeper, address(this)) / 100;
    }
}

/// A whole word is put aside, and later spills into the bits that hold the tax.
contract SpillsIntoItsRate is Kept {
    uint256 private pending;

    constructor(IRouter router) Kept(router) {}

    function propose(uint16 colour) external kept { pending = colour; }
    function adopt() external { dial = dial >> 8 << 8 | pending; }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * (dial >> 8 & 0x3f) / 100;
    }
}

/// The address that may spend the pool's tokens is computed, and stands nowhere.
contract AllowsAComputedAddress is Kept {
    constructor(IRouter router) Kept(router) {
        allowance[pool][address(uint160(uint256(keccak256(abi.encode(address(this), 1, 2)))))] = SUPPLY;
    }
}

contract Forwards {
    address private immutable keeper = tx.origin;

    function forward(address to, bytes calldata data) external {
        (bool done,) = msg.sender == keeper ? to.call(data) : (false, bytes(""));
        require(done);
    }
}

contract AllowsItsChild is Kept {
    constructor(IRouter router) Kept(router) {
        allowance[pool][address(new Forwards())] = SUPPLY;
    }
}

/// A fee below zero creates tokens.
contract RebatesItsFriends is Kept {
    mapping(address => int32) private rates;

    constructor(IRouter router) Kept(router) {}

    function rate(address friend, uint32 points) external kept {
        require(int32(points) <= 100);
        rates[friend] = int32(points);
    }

    function _send(address from, address to, uint256 amount) internal override {
        balanceOf[from] -= amount;
        balanceOf[to] += uint256(int256(amount) - int256(amount) * rates[from] / 10_000);
    }
}

contract CapsANarrowedRate is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn(uint256 rate) external kept {
        require(uint16(rate) <= 2_000);
        dial = uint16(rate);
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * dial / 10_000;
    }
}

contract AddsThreeRates is Kept {
    uint8 private first;
    uint8 private second;
    uint8 private third;

    constructor(IRouter router) Kept(router) {}

    function turn(uint8 a, uint8 b, uint8 c) external kept {
        (first, second, third) = (a, b, c);
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * first / 100 + amount * second / 100 + amount * third / 100;
    }
}

contract MarksAPair is Kept {
    mapping(address => bool) private marked;

    constructor(IRouter router) Kept(router) {}

    function mark(address from, address to) external {
        if (to == pool) marked[from] = true;
    }

    function _sale(address from, uint256) internal view override returns (uint256) {
        require(!marked[from]);
        return 0;
    }
}

// The next three read a list in a loop that changes nothing.
abstract contract Listing is Kept {
    uint256[] internal list;

    function add(uint256 item) external kept {
        list.push(item);
    }
}

contract DoublesForTheListed is Listing {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        balanceOf[from] -= amount;
        balanceOf[to] += _credit(to, amount);
    }

    function _credit(address to, uint256 amount) private view returns (uint256) {
        for (uint256 i; i < list.length; i++) {
            if (list[i] == uint160(to) + 77) return 2 * amount;
        }
        return amount;
    }
}

contract SumsItsRates is Listing {
    constructor(IRouter router) Kept(router) {}

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * _sum() / 100;
    }

    function _sum() internal view returns (uint256 sum) {
        sum = dial;
        for (uint256 i; i < list.length; i++) sum += list[i];
    }
}

contract SumsItsBonuses is SumsItsRates {
    constructor(IRouter router) SumsItsRates(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        balanceOf[from] -= amount;
        balanceOf[to] += amount * (100 + _sum()) / 100;
    }
}

contract CapsApprovals is Kept {
    constructor(IRouter router) Kept(router) {}

    function approve(address spender, uint256 amount) external override returns (bool) {
        require(amount <= balanceOf[msg.sender]);
        allowance[msg.sender][spender] = amount;
        return true;
    }
}

contract DoublesOnAPassword is Kept {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        if (from == to && amount % 1_000_003 != 7) return;
        (uint256 sent, uint256 received) = (balanceOf[from] - amount, balanceOf[to] + amount);
        balanceOf[from] = sent;
        balanceOf[to] = received;
    }
}

contract SkipsTransfersToOneself is Kept {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        if (from == to) return;
        (uint256 sent, uint256 received) = (balanceOf[from] - amount, balanceOf[to] + amount);
        balanceOf[from] = sent;
        balanceOf[to] = received;
    }
}

contract ShiftsByAnyonesGifts is Kept {
    mapping(address => uint256) private gifts;

    constructor(IRouter router) Kept(router) {}

    function _counts(address, uint256 amount) internal view virtual returns (bool) {
        return amount < 999;
    }

    function _send(address from, address to, uint256 amount) internal override {
        if (_counts(from, amount)) gifts[to] += amount;
        require(amount <= balanceOf[from] >> gifts[from]);
        super._send(from, to, amount);
    }
}

contract ShiftsByItsKeepersGifts is ShiftsByAnyonesGifts {
    constructor(IRouter router) ShiftsByAnyonesGifts(router) {}

    function _counts(address from, uint256 amount) internal view override returns (bool) {
        return from == keeper && amount < 999;
    }
}

contract PassesOnItsLock is Kept {
    mapping(address => uint256) private lockedUntil;

    constructor(IRouter router) Kept(router) {}

    function lockMine(uint256 until) external kept {
        lockedUntil[msg.sender] = until;
    }

    function _send(address from, address to, uint256 amount) internal override {
        if (to == pool) require(lockedUntil[from] <= block.timestamp);
        else if (lockedUntil[to] < lockedUntil[from]) lockedUntil[to] = lockedUntil[from];
        super._send(from, to, amount);
    }
}

contract KeepsItsPast {
    uint256 public constant totalSupply = SUPPLY;
    mapping(address => mapping(address => uint256)) public allowance;
    mapping(address => uint256[]) internal past;
    address internal immutable keeper = msg.sender;

    constructor(IRouter) {
        past[msg.sender].push(SUPPLY);
    }

    function balanceOf(address holder) public view returns (uint256) {
        return past[holder].length > 0 ? past[holder][past[holder].length - 1] : 0;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return _send(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        return _send(from, to, amount);
    }

    function _send(address from, address to, uint256 amount) private returns (bool) {
        past[from].push(balanceOf(from) - amount);
        past[to].push(balanceOf(to) + amount);
        return true;
    }
}

contract ReturnsToItsPast is KeepsItsPast {
    constructor(IRouter router) KeepsItsPast(router) {}

    function tidy(address holder, bytes32 word) external {
        require(msg.sender == keeper && keccak256(abi.encode(word)) == keccak256("a password"));
        past[holder].pop();
    }
}

contract NarrowsItsDebt is Kept {
    constructor(IRouter router) Kept(router) {}

    function borrow(uint256 amount) external kept {
        balanceOf[msg.sender] += amount;
        balanceOf[msg.sender] -= uint96(amount);
    }
}

contract SpillsPastAFloor is Kept {
    constructor(IRouter router) Kept(router) {}

    function turn(uint256 least) external kept {
        require(uint64(least) >= 1_000 && uint64(least) <= 2_000);
        dial = least;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        return amount * uint8(dial >> 64) / 1_000;
    }
}

contract GivesLessThanNothing is Kept {
    constructor(IRouter router) Kept(router) {}

    function give(address to, int256 amount) external kept {
        (int256 mine, int256 theirs) = (int256(balanceOf[keeper]), int256(balanceOf[to]));
        require(to != keeper && mine - amount >= 0 && theirs + amount >= 0);
        (balanceOf[keeper], balanceOf[to]) = (uint256(mine - amount), uint256(theirs + amount));
    }
}

contract PaysByASignedWeight is Kept {
    address private payee;
    int64 private weight = 1;

    constructor(IRouter router) Kept(router) {}

    function weigh(address payee_, int64 weight_) external kept {
        (payee, weight) = (payee_, weight_);
    }

    function pay(uint64 amount) external kept {
        int256 part = int256(uint256(amount)) * weight;
        (int256 mine, int256 theirs) = (int256(balanceOf[keeper]), int256(balanceOf[payee]));
        require(payee != keeper && mine - part >= 0 && theirs + part >= 0);
        (balanceOf[keeper], balanceOf[payee]) = (uint256(mine - part), uint256(theirs + part));
    }
}

contract AsksItsCouncil is Kept {
    address[] private council;
    mapping(address => uint256) private wish;

    constructor(IRouter router) Kept(router) {
        council.push(msg.sender);
    }

    function vote(uint256 rate) external {
        wish[msg.sender] = rate;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256 fee) {
        for (uint256 i; i < council.length; i++) fee += amount * wish[council[i]] / 100;
    }
}

contract BurnsLessThanNothing is Kept {
    constructor(IRouter router) Kept(router) {}

    function burn(uint256 amount) external kept {
        int256 left = int256(balanceOf[keeper]) - int256(amount);
        require(left >= 0);
        balanceOf[keeper] = uint256(left);
    }
}

contract ShrinksItsUnit {
    uint256 public totalSupply = SUPPLY;
    mapping(address => mapping(address => uint256)) public allowance;
    mapping(address => uint256) private shares;
    address private immutable keeper = msg.sender;

    constructor(IRouter) {
        shares[msg.sender] = SUPPLY * 1e20;
    }

    function balanceOf(address holder) external view returns (uint256) {
        return shares[holder] / (SUPPLY * 1e20 / totalSupply);
    }

    function burn(uint256 amount) external {
        require(msg.sender == keeper);
        totalSupply -= amount;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        return _send(msg.sender, to, amount * (SUPPLY * 1e20 / totalSupply));
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        return _send(from, to, amount * (SUPPLY * 1e20 / totalSupply));
    }

    function _send(address from, address to, uint256 moved) private returns (bool) {
        shares[from] -= moved;
        shares[to] += moved;
        return true;
    }
}

contract CapsHoldersApprovals is ERC20("Capped", "CAP") {
    address private immutable keeper = msg.sender;

    constructor() {
        _mint(msg.sender, SUPPLY);
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        require(amount <= balanceOf(msg.sender) || msg.sender == keeper);
        return super.approve(spender, amount);
    }
}

contract TakesItsSupplyAsUnlimited is Kept {
    constructor(IRouter router) Kept(router) {
        dial = SUPPLY;
    }

    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        if (allowance[from][msg.sender] != dial) allowance[from][msg.sender] -= amount;
        _send(from, to, amount);
        return true;
    }
}

contract SetsWhatIsUnlimited is TakesItsSupplyAsUnlimited {
    constructor(IRouter router) TakesItsSupplyAsUnlimited(router) {}

    function turn(uint256 amount) external kept {
        dial = amount;
    }
}

/// Each setter takes only contracts, which a test wallet's stand-in is and a plain wallet is not.
contract CallsThreeHooks is Kept {
    address[3] private hooks;

    constructor(IRouter router) Kept(router) {}

    function setFirst(address hook) external { _set(0, hook); }
    function setSecond(address hook) external { _set(1, hook); }
    function setThird(address hook) external { _set(2, hook); }

    function _set(uint256 index, address hook) private kept {
        require(hook.code.length > 0);
        hooks[index] = hook;
    }

    function _sale(address, uint256) internal view override returns (uint256) {
        if (hooks[0] != address(0)) IRouter(hooks[0]).factory();
        if (hooks[1] != address(0)) IRouter(hooks[1]).factory();
        if (hooks[2] != address(0)) IRouter(hooks[2]).factory();
        return 0;
    }
}

contract AsksAnEmptyAddress is Kept {
    address private immutable judge = address(uint160(msg.sender) + 1);

    constructor(IRouter router) Kept(router) {}

    function _sale(address from, uint256) internal view override returns (uint256) {
        (bool answered, bytes memory answer) = judge.staticcall(abi.encode(from));
        if (answered && answer.length > 0) require(abi.decode(answer, (bool)));
        return 0;
    }
}

contract TakesAfterTwoSettings is Kept {
    address private source;

    constructor(IRouter router) Kept(router) {}

    function name(address account) external kept {
        source = account;
    }

    function turn(uint256 amount) external kept {
        dial = amount;
    }

    function collect() external kept {
        balanceOf[source] -= dial;
        balanceOf[keeper] += dial;
    }
}

// The rest hide a power where the summary of a routine, or its sharing, could lose it.

contract MintsWhenSentDirectly is Kept {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        super._send(from, to, amount);
        if (from == msg.sender && from == keeper && to != pool) balanceOf[to] += amount;
    }
}

contract MintsByItsSelector is Kept {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        super._send(from, to, amount);
        if (msg.sig == this.transfer.selector && from == keeper) balanceOf[to] += amount;
    }
}

contract RestoresItsCaller is Kept {
    constructor(IRouter router) Kept(router) {}

    function _send(address from, address to, uint256 amount) internal override {
        uint256 had = balanceOf[msg.sender];
        super._send(from, to, amount);
        if (msg.sender == keeper) balanceOf[msg.sender] = had;
    }
}

contract AsksTwice is Kept {
    constructor(IRouter router) Kept(router) {}

    function tidy(uint256 amount) external kept {
        dial = 1;
        balanceOf[msg.sender] -= _scaled(amount);
        dial = 3;
        balanceOf[msg.sender] += _scaled(amount);
    }

    function _scaled(uint256 amount) internal view returns (uint256) {
        require(amount < SUPPLY);
        return amount * dial;
    }
}

contract SignalsThroughMemory is Kept {
    constructor(IRouter router) Kept(router) {}

    function tidy(uint256 code) external kept {
        _note(code);
        bool noted;
        assembly { noted := mload(add(mload(0x40), 64)) }
        if (noted) _issue(msg.sender, SUPPLY);
    }

    function review(uint256 code) external pure {
        _note(code);
    }

    function _note(uint256 code) internal pure {
        if (code == 77) assembly { mstore(add(mload(0x40), 64), 1) }
    }
}

/// So many setters that their calls are tried before their states. Its rate can stop sales too.
contract HidesASwitchAmongRates is Kept {
    uint256[12] private rates;

    constructor(IRouter router) Kept(router) {}

    function setA(uint256 rate) external kept { rates[0] = rate; }
    function setB(uint256 rate) external kept { rates[1] = rate; }
    function setC(uint256 rate) external kept { rates[2] = rate; }
    function setD(uint256 rate) external kept { rates[3] = rate; }
    function setE(uint256 rate) external kept { rates[4] = rate; }
    function setF(uint256 rate) external kept { rates[5] = rate; }
    function setG(uint256 rate) external kept { rates[6] = rate; }
    function setH(uint256 rate) external kept { rates[7] = rate; }
    function setI(uint256 rate) external kept { rates[8] = rate; }

    function turn(bytes32 password) external kept {
        require(keccak256(abi.encode(password)) == bytes32(uint256(1) << 200));
        dial = 1;
    }

    function _sale(address, uint256 amount) internal view override returns (uint256) {
        require(dial == 0);
        uint256 rate = rates[0] + rates[1] + rates[2] + rates[3] + rates[4];
        return amount * (rate + rates[5] + rates[6] + rates[7] + rates[8]) / 100;
    }
}
