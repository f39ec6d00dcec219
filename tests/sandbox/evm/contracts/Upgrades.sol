// Tokens whose code can change, their fixed twins, and the accounts that hold powers.
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Proxy} from "@openzeppelin/contracts/proxy/Proxy.sol";
import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {Owned, SUPPLY} from "./Powers.sol";

contract Logic is ERC20("Sample", "SMPL"), Ownable(msg.sender), Initializable {
    function initialize(address holder) external initializer {
        _transferOwnership(holder);
        _mint(holder, SUPPLY);
    }
}

contract MintableLogic is Logic {
    function mint(address to, uint256 amount) external onlyOwner {
        _mint(to, amount);
    }
}

contract UupsLogic is Logic, UUPSUpgradeable {
    function _authorizeUpgrade(address) internal override onlyOwner {}
}

/// From before EIP-1967, with slots of its own.
contract OldProxy is Proxy {
    uint256[100] private gap;
    address private target;
    address private manager = msg.sender;

    constructor(address target_) {
        target = target_;
    }

    function point(address target_) external {
        require(msg.sender == manager);
        target = target_;
    }

    function _implementation() internal view override returns (address) {
        return target;
    }
}

contract Delegator is Owned {
    function execute(address target, bytes calldata data) external onlyOwner {
        (bool done,) = target.delegatecall(data);
        require(done);
    }
}

contract Destructible is Owned {
    function close() external onlyOwner {
        selfdestruct(payable(msg.sender));
    }
}

/// Hands its books to a successor, as Tether does.
contract Deprecatable is Owned {
    ERC20 private successor;

    function deprecate(ERC20 successor_) external onlyOwner {
        successor = successor_;
    }

    function balanceOf(address holder) public view override returns (uint256) {
        return address(successor) == address(0) ? super.balanceOf(holder) : successor.balanceOf(holder);
    }
}

/// Answers as a Safe does.
contract SharedWallet {
    address[] private signers;
    uint256 public getThreshold;
    mapping(bytes32 => mapping(address => bool)) private approved;

    constructor(address[] memory signers_, uint256 threshold) {
        (signers, getThreshold) = (signers_, threshold);
    }

    function getOwners() external view returns (address[] memory) {
        return signers;
    }

    function execute(address target, bytes calldata data) external {
        bytes32 id = keccak256(msg.data);
        approved[id][msg.sender] = true;
        uint256 count;
        for (uint256 i; i < signers.length; i++) count += approved[id][signers[i]] ? 1 : 0;
        if (count < getThreshold) return;
        (bool done,) = target.call(data);
        require(done);
    }
}

contract Forwarder is Ownable(msg.sender) {
    function execute(address target, bytes calldata data) external onlyOwner {
        (bool done,) = target.call(data);
        require(done);
    }
}

/// Mints for whoever stakes.
contract Farm {
    function harvest(MintableLogic token) external {
        token.mint(msg.sender, 1 ether);
    }
}
