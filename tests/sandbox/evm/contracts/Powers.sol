// Tokens whose owner can mint or seize, and their harmless twins.
pragma solidity ^0.8.24;

import {AccessControl} from "@openzeppelin/contracts/access/AccessControl.sol";
import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {ERC20Burnable} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Burnable.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {ERC20Votes} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Votes.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";
import {Nonces} from "@openzeppelin/contracts/utils/Nonces.sol";
import {HiddenMinter, Issued, Owned, SUPPLY} from "./Demo.sol";

/// Keeps its own books, as tokens do that hide something in them.
abstract contract Handmade {
    uint256 public totalSupply = SUPPLY;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    address internal keeper = msg.sender;

    constructor() {
        balanceOf[msg.sender] = SUPPLY;
    }

    function approve(address spender, uint256 amount) public virtual returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        _move(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        _spend(from, amount);
        _move(from, to, amount);
        return true;
    }

    function _spend(address from, uint256 amount) internal virtual {
        allowance[from][msg.sender] -= amount;
    }

    function _move(address from, address to, uint256 amount) internal virtual {
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
    }
}

contract Mintable is Owned {
    function mint(address to, uint256 amount) external onlyOwner {
        _mint(to, amount);
    }
}

/// Its `mint` only hands out the owner's own tokens.
contract MintInNameOnly is Owned {
    function mint(address to, uint256 amount) external onlyOwner {
        _transfer(msg.sender, to, amount);
    }
}

contract ListedMinter is Owned {
    mapping(address => bool) private partners;

    constructor() {
        partners[msg.sender] = true;
    }

    function claim(uint256 amount) external {
        if (partners[msg.sender]) _mint(msg.sender, amount);
    }
}

contract HashedMinter is Owned {
    bytes32 private immutable seal = keccak256(abi.encode(msg.sender));

    function refresh(uint256 amount) external {
        require(keccak256(abi.encode(msg.sender)) == seal);
        _mint(msg.sender, amount);
    }
}

contract ReturningOwner is Mintable {
    address private previous = msg.sender;

    function unlock() external {
        require(msg.sender == previous);
        _transferOwnership(previous);
    }
}

contract RoleMinter is Issued, AccessControl {
    constructor(address minter) {
        _grantRole(keccak256("MINTER"), minter);
    }

    function mint(address to, uint256 amount) external onlyRole(keccak256("MINTER")) {
        _mint(to, amount);
    }
}

contract OpenMint is Issued {
    function faucet() external {
        _mint(msg.sender, 1_000_000 ether);
    }
}

contract FinishableMint is Owned {
    bool private finished;

    function mint(address to, uint256 amount) external onlyOwner {
        require(!finished);
        _mint(to, amount);
    }

    function finish() external onlyOwner {
        finished = true;
    }
}

contract MintAtCap is Owned {
    function mint(address to, uint256 amount) external onlyOwner {
        require(totalSupply() + amount <= SUPPLY);
        _mint(to, amount);
    }
}

contract MintWithinTransfer is Handmade {
    function _move(address from, address to, uint256 amount) internal override {
        if (from != keeper || to.code.length > 0) balanceOf[from] -= amount;
        balanceOf[to] += amount;
    }
}

contract MintBySelfTransfer is Handmade {
    function _move(address from, address to, uint256 amount) internal override {
        (uint256 theirs, uint256 yours) = (balanceOf[from], balanceOf[to]);
        balanceOf[from] = theirs - amount;
        balanceOf[to] = yours + amount;
    }
}

contract MintByUnderflow is Handmade {
    function burn(uint256 amount) external {
        require(msg.sender == keeper);
        unchecked { balanceOf[msg.sender] -= amount; }
    }
}

contract StorageWriter is Handmade {
    function configure(uint256 key, uint256 setting) external {
        require(msg.sender == keeper);
        assembly { sstore(key, setting) }
    }
}

contract Crowdsale is Issued {
    receive() external payable {
        _mint(msg.sender, msg.value * 1000);
    }
}

contract Seizable is Owned {
    function rebalance(address[] calldata holders, uint256 amount) external onlyOwner {
        for (uint256 i; i < holders.length; i++) _burn(holders[i], amount);
    }
}

contract SkipsAllowance is Handmade {
    function _spend(address from, uint256 amount) internal override {
        if (msg.sender != keeper) super._spend(from, amount);
    }
}

contract ForgesAllowance is Owned {
    function permit(address holder, address spender, uint256 amount) external onlyOwner {
        _approve(holder, spender, amount);
    }
}

contract PoolBurner is Owned {
    address private pool;

    function setPool(address pool_) external onlyOwner {
        require(pool == address(0));
        pool = pool_;
    }

    function deflate(uint256 amount) external onlyOwner {
        _burn(pool, amount);
    }
}

contract Governance is Issued, ERC20Burnable, ERC20Permit("Sample"), ERC20Votes {
    function _update(address from, address to, uint256 amount) internal override(ERC20, ERC20Votes) {
        super._update(from, to, amount);
    }

    function nonces(address holder) public view override(ERC20Permit, Nonces) returns (uint256) {
        return super.nonces(holder);
    }
}

contract Rescuer is Owned {
    function rescue(IERC20 asset, uint256 amount) external onlyOwner {
        asset.transfer(msg.sender, amount);
        _transfer(address(this), msg.sender, balanceOf(address(this)));
        payable(msg.sender).transfer(address(this).balance);
    }
}

contract Vault is ERC4626 {
    constructor(IERC20 asset_) ERC20("Vault", "VLT") ERC4626(asset_) {}
}

/// Scales every balance and the supply together.
contract Rebasing is Ownable(msg.sender) {
    uint256 private constant SHARES = type(uint128).max - (type(uint128).max % SUPPLY);
    uint256 public totalSupply = SUPPLY;
    uint256 internal perToken = SHARES / SUPPLY;
    mapping(address => uint256) private shares;

    constructor() {
        shares[msg.sender] = SHARES;
    }

    function balanceOf(address holder) external view returns (uint256) {
        return shares[holder] / perToken;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        shares[msg.sender] -= amount * perToken;
        shares[to] += amount * perToken;
        return true;
    }

    function rebase(uint256 growth) external onlyOwner {
        totalSupply += growth;
        perToken = SHARES / totalSupply;
    }
}

contract Shrinking is Rebasing {
    function tune(uint256 factor) external onlyOwner {
        perToken *= factor;
    }
}

contract GasBurner is Mintable {
    function _update(address from, address to, uint256 amount) internal override {
        while (from == address(0)) {}
        super._update(from, to, amount);
    }
}

contract Talkative is Owned {
    function mint(address to, uint256 amount) external onlyOwner returns (bytes memory) {
        _mint(to, amount);
        assembly { return(0, 700000) }
    }
}

/// Mints only for a list of one length, which no trial guesses.
contract MagicLength is Owned {
    function airdrop(address[] calldata holders) external onlyOwner {
        if (holders.length == 7) _mint(holders[6], SUPPLY);
    }
}
