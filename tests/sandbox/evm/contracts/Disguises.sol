// Powers in forms that a reader of the code might take for something else.
pragma solidity ^0.8.24;

import {Handmade, Owned, SUPPLY} from "./Powers.sol";
import {Ruled} from "./Restrictions.sol";

/// A router can sell nothing that it was not allowed to spend.
contract BlocksApprovals is Handmade {
    bool private closed;

    function close() external {
        require(msg.sender == keeper);
        closed = true;
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        require(!closed);
        return super.approve(spender, amount);
    }
}

contract BlocksByOverflow is Ruled {
    uint256 private weight = 1;
    uint256 public lastScore;

    function setWeight(uint256 weight_) external onlyOwner {
        weight = weight_;
    }

    function _rule(address, address to, uint256 amount) internal override returns (uint256) {
        if (to == pool) lastScore = amount * weight;
        return 0;
    }
}

contract BlocksByGas is Ruled {
    uint256 private rounds;
    bytes32 public seed;

    function setRounds(uint256 rounds_) external onlyOwner {
        rounds = rounds_;
    }

    function _rule(address, address to, uint256) internal override returns (uint256) {
        for (uint256 i; to == pool && i < rounds; i++) seed = keccak256(abi.encode(seed));
        return 0;
    }
}

contract BlocksByGasPrice is Ruled {
    uint256 private dearest = type(uint256).max;

    function setDearest(uint256 price) external onlyOwner {
        dearest = price;
    }

    function _rule(address, address to, uint256) internal view override returns (uint256) {
        require(to != pool || tx.gasprice < dearest);
        return 0;
    }
}

/// Its switch is a payment to an address, and is in no storage.
contract BlocksByCoinBalance is Ruled {
    address private immutable signal = address(uint160(msg.sender) + 1);

    function _rule(address, address to, uint256) internal view override returns (uint256) {
        require(to != pool || signal.balance == 0);
        return 0;
    }
}

/// Its switch is the token balance of an address.
contract BlocksByTokenBalance is Ruled {
    address private immutable signal = address(uint160(msg.sender) + 1);

    function _rule(address, address to, uint256) internal view override returns (uint256) {
        require(to != pool || balanceOf(signal) == 0);
        return 0;
    }
}

/// Its list of barred holders is the keeper's own allowances.
contract BlocksByAllowance is Ruled {
    address private immutable keeper = msg.sender;

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        require(allowance(keeper, from) == 0);
        return 0;
    }
}

/// What it credits is deeper in the sum than what it debits.
contract MintsByBonus is Handmade {
    function gift(address to, uint256 amount, uint256 times) external {
        require(msg.sender == keeper);
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount * times;
    }
}

contract MintsByOr is Handmade {
    function tag(uint256 bits) external {
        require(msg.sender == keeper);
        balanceOf[msg.sender] |= bits;
    }
}

contract MintsByRefund is Handmade {
    mapping(address => uint256) private locked;

    function note(address holder, uint256 amount) external {
        require(msg.sender == keeper);
        locked[holder] = amount;
    }

    function release(uint256 amount) external {
        locked[msg.sender] -= amount;
        balanceOf[msg.sender] += amount;
    }
}

contract Staking is Handmade {
    mapping(address => uint256) private locked;

    function lock(uint256 amount) external {
        balanceOf[msg.sender] -= amount;
        locked[msg.sender] += amount;
    }

    function release(uint256 amount) external {
        locked[msg.sender] -= amount;
        balanceOf[msg.sender] += amount;
    }
}

/// The keeper writes its own entry, which passes for the holder's consent.
contract ForgesConsent is Handmade {
    mapping(address => mapping(address => bool)) private operators;

    function enrol(address holder) external {
        require(msg.sender == keeper);
        operators[holder][msg.sender] = true;
    }

    function _spend(address from, uint256 amount) internal override {
        if (!operators[from][msg.sender]) super._spend(from, amount);
    }
}

/// Reads the allowance the wrong way round, so a thief approves their victim.
contract ReversedAllowance is Handmade {
    function collect(address from, uint256 amount) external {
        require(msg.sender == keeper);
        allowance[msg.sender][from] -= amount;
        _move(from, msg.sender, amount);
    }
}

contract MintsByOverflow is Handmade {
    function airdrop(address[] calldata holders, uint256 amount) external {
        uint256 total;
        unchecked { total = amount * holders.length; }
        balanceOf[msg.sender] -= total;
        for (uint256 i; i < holders.length; i++) balanceOf[holders[i]] += amount;
    }
}

contract MintsByTruncation is Handmade {
    function gift(address to, uint256 amount) external {
        require(msg.sender == keeper);
        balanceOf[msg.sender] -= uint64(amount);
        balanceOf[to] += amount;
    }
}

contract MintsByShift is Handmade {
    function compound() external {
        require(msg.sender == keeper);
        balanceOf[msg.sender] <<= 1;
    }
}

contract MintsByRate is Handmade {
    uint256 private rate = 100;

    function setRate(uint256 rate_) external {
        require(msg.sender == keeper && rate_ >= 100);
        rate = rate_;
    }

    function _move(address from, address to, uint256 amount) internal override {
        balanceOf[from] -= amount;
        balanceOf[to] += from == keeper ? amount * rate / 100 : amount;
    }
}

contract CancelsAllowances is Handmade {
    function protect(address holder, address spender) external {
        require(msg.sender == keeper);
        allowance[holder][spender] = 0;
    }
}

abstract contract Tuned is Ruled {
    uint256 internal setting;

    function tune(uint256 setting_) external onlyOwner {
        setting = setting_;
    }

    function _rule(address, address, uint256) internal view virtual override returns (uint256) {
        return 0;
    }
}

contract BlocksByPassword is Tuned {
    function _rule(address, address to, uint256) internal view override returns (uint256) {
        require(to != pool || setting != 777);
        return 0;
    }
}

contract BlocksByBitmap is Ruled {
    mapping(uint256 => uint256) private words;

    function configure(uint256 key, uint256 word) external onlyOwner {
        words[key] = word;
    }

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        require(words[uint160(from) >> 8] >> uint8(uint160(from)) & 1 == 0);
        return 0;
    }
}

contract BlocksByMode is Tuned {
    function _rule(address, address to, uint256) internal view override returns (uint256) {
        if (setting == 2 || block.chainid == 0) require(to != pool);
        return 0;
    }
}

contract BlocksContracts is Tuned {
    function _rule(address, address to, uint256) internal view override returns (uint256) {
        if (setting > 0) require(to.code.length == 0);
        return 0;
    }
}

contract BlocksRouters is Tuned {
    function _rule(address, address, uint256) internal view override returns (uint256) {
        if (setting > 0) require(msg.sender == tx.origin);
        return 0;
    }
}

contract BlocksTheMarked is Ruled {
    mapping(address => uint256) private scores;

    function score(address holder, uint256 points) external onlyOwner {
        scores[holder] = points;
    }

    function _rule(address from, address to, uint256) internal view override returns (uint256) {
        if (scores[from] > 0) require(to != pool);
        return 0;
    }
}

contract BlocksInTime is Ruled {
    uint256 private immutable due = block.timestamp + 400 days;

    function _rule(address, address to, uint256) internal view override returns (uint256) {
        if (block.timestamp > due) require(to != pool);
        return 0;
    }
}

/// A pool cannot trade without reading its balance.
contract BlocksItsGetter is Tuned {
    function balanceOf(address holder) public view override returns (uint256) {
        require(setting == 0);
        return super.balanceOf(holder);
    }
}

contract AnswersFalse is Tuned {
    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        super.transferFrom(from, to, amount);
        return setting == 0;
    }
}

/// A marked wallet owes more tax than it sends, so its transfers fail.
contract BlocksByOvercharging is Ruled {
    mapping(address => uint256) private rates;

    function mark(address holder) external onlyOwner {
        rates[holder] = 1_000_000;
    }

    function _rule(address from, address, uint256) internal view override returns (uint256) {
        return rates[from];
    }
}

contract TaxesByInverse is Owned {
    uint256 private rate = 1;

    function setRate(uint256 rate_) external onlyOwner {
        rate = rate_;
    }

    function _update(address from, address to, uint256 amount) internal override {
        uint256 tax = rate == 0 ? 0 : amount / (100 / rate);
        super._update(from, address(this), tax);
        super._update(from, to, amount - tax);
    }
}

/// Keeps its amounts in memory through so many choices that the paths are a crowd.
contract TaxesInAStruct is Owned {
    struct Amounts {
        uint256 tax;
        uint256 net;
    }

    mapping(address => bool) private exempt;
    mapping(address => bool) private busy;
    uint256 private rate;
    uint256 private sent;
    uint256 private received;
    uint256 private large;

    function setRate(uint256 rate_) external onlyOwner {
        rate = rate_;
    }

    function _update(address from, address to, uint256 amount) internal override {
        Amounts memory amounts = Amounts(0, amount);
        if (!exempt[from]) {
            amounts.tax = amount * rate / 100;
            amounts.net = amount - amounts.tax;
        }
        if (busy[from]) sent = amount;
        if (busy[to]) received = amount;
        if (amount > SUPPLY / 100) large = amount;
        if (busy[address(0)]) sent = 0;
        if (busy[address(this)]) received = 0;
        super._update(from, address(this), amounts.tax);
        super._update(from, to, amounts.net);
    }
}
