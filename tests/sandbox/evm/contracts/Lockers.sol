// Stand-ins for liquidity lockers: each keeps its records in the shape of the real one.
pragma solidity ^0.8.24;

import {PoolKey} from "./Hooks.sol";

interface Asset {
    function transferFrom(address from, address to, uint256 amountOrNft) external;
}

contract Keeper {}

abstract contract Locker {
    struct Lock {
        uint256 id;
        address asset;
        address owner;
        uint256 amount;
        uint256 since;
        uint256 until;
    }

    Lock[] internal locks;
    mapping(address => uint256[]) internal ids;

    function lock(address asset, uint256 amount, uint256 until) external {
        Asset(asset).transferFrom(msg.sender, address(this), amount);
        ids[asset].push(locks.length);
        locks.push(Lock(locks.length, asset, msg.sender, amount, block.timestamp, until));
        announce(locks[locks.length - 1]);
    }

    function announce(Lock memory) internal virtual {}
}

abstract contract UncxV2 is Locker {
    struct Terms {
        uint256 since;
        uint256 amount;
        uint256 initialAmount;
        uint256 until;
        uint256 id;
        address owner;
    }

    function getNumLocksForToken(address pair) external view returns (uint256) {
        return ids[pair].length;
    }

    function terms(uint256 id) internal view returns (Terms memory) {
        Lock memory it = locks[id];
        return Terms(it.since, it.amount, it.amount, it.until, id, it.owner);
    }
}

contract UncxByPair is UncxV2 {
    function tokenLocks(address pair, uint256 index) external view returns (Terms memory) {
        return terms(ids[pair][index]);
    }
}

contract UncxById is UncxV2 {
    function TOKEN_LOCKS(address pair, uint256 index) external view returns (uint256) {
        return ids[pair][index];
    }

    function LOCKS(uint256 id) external view returns (address, Terms memory, uint16 country) {
        return (locks[id].asset, terms(id), 0);
    }
}

contract UncxV3 is Locker {
    struct Record {
        uint256 id;
        address issuer;
        address pool;
        uint256 nft;
        address owner;
        address[3] helpers;
        uint256 until;
        uint16 country;
        uint256 fee;
    }

    event onLock(uint256 id, address issuer, uint256 nft);

    function getLock(uint256 id) external view returns (Record memory record) {
        Lock memory it = locks[id];
        (record.id, record.issuer, record.nft) = (id, it.asset, it.amount);
        (record.owner, record.until) = (it.owner, it.until);
    }

    function announce(Lock memory it) internal override {
        emit onLock(it.id, it.asset, it.amount);
    }
}

contract UncxV4 is Locker {
    struct Record {
        uint256 id;
        address owner;
        uint256 nft;
        PoolKey key;
        uint256 liquidity;
        uint256 until;
        address collector;
    }

    event LiquidityLocked(uint256 indexed id, address indexed owner, address issuer, uint256 nft);

    function getLockInfo(uint256 id) external view returns (Record memory record) {
        Lock memory it = locks[id];
        (record.id, record.owner, record.nft, record.until) = (id, it.owner, it.amount, it.until);
    }

    function announce(Lock memory it) internal override {
        emit LiquidityLocked(it.id, it.owner, it.asset, it.amount);
    }
}

contract TeamFinance is Locker {
    event Deposit(uint256 id, address indexed asset, address indexed owner, uint256, uint256);

    function lockedToken(uint256 id) external view returns (address, address, uint256, uint256, bool) {
        Lock memory it = locks[id];
        return (it.asset, it.owner, it.amount, it.until, false);
    }

    function announce(Lock memory it) internal override {
        emit Deposit(it.id, it.asset, it.owner, it.amount, it.until);
    }
}

contract PinkLockV1 is Locker {
    function getLocksForToken(address pair, uint256, uint256) external view returns (Lock[] memory all) {
        all = new Lock[](ids[pair].length);
        for (uint256 i; i < all.length; i++) all[i] = locks[ids[pair][i]];
    }
}

contract PinkLock is Locker {
    struct Record {
        Lock terms;
        uint256[3] vesting;
        uint256 released;
        string description;
    }

    function getLocksForToken(address pair, uint256, uint256) external view returns (Record[] memory all) {
        all = new Record[](ids[pair].length);
        for (uint256 i; i < all.length; i++) all[i].terms = locks[ids[pair][i]];
    }
}
