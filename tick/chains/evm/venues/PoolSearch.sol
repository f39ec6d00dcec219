// Searches of a pool's state that would take thousands of calls from outside. Never deployed: a
// state override plants the code for one eth_call. PoolSearch.hex is its runtime code.
pragma solidity ^0.8.24;

contract PoolSearch {
    uint256 private constant MOST_TICKS = 200;
    uint256 private constant MOST_FOUND = 64;
    uint256 private constant SPARE_GAS = 300_000;

    // Every initialised tick, lowest first, as three words: the tick, its net liquidity, and the
    // last word but one of its record. Reverts if there are too many. `bitmap` and `record` are
    // calls to `target` that lack their last argument.
    function ticks(address target, bytes memory bitmap, bytes memory record, int256 spacing)
        external
        view
        returns (int256[] memory found)
    {
        unchecked {
            found = new int256[](3 * MOST_TICKS);
            uint256 count;
            int256 last = (887272 / spacing) >> 8;
            for (int256 word = -last - 1; word <= last; word++) {
                (uint256 marks,,) = ask(target, bitmap, word);
                for (int256 bit; marks != 0; (bit, marks) = (bit + 1, marks >> 1)) {
                    if (marks & 1 == 0) continue;
                    int256 tick = (word * 256 + bit) * spacing;
                    (, found[count + 1], found[count + 2]) = ask(target, record, tick);
                    found[count] = tick;
                    count += 3;
                }
            }
            assembly { mstore(found, count) }
        }
    }

    // Planted at a v3 position manager, whose storage it reads. Gives the open NFTs of `pool` that
    // were minted around its first. The manager numbers pools as they get their first NFT, so an
    // NFT of a later pool is later than that one, and a long run without any is probably earlier.
    function firstPositions(address pool) external view returns (uint256[] memory found) {
        unchecked {
            // Forks declare _poolIds at different slots, with _positions and _nextId after it.
            uint256 slot = 24;
            while (load(uint160(pool), slot, 0) == 0) if (slot-- == 0) return found;
            uint256 wanted = load(uint160(pool), slot, 0);
            uint256 end;
            assembly { end := and(sload(add(slot, 3)), 0xffffffffffff) }
            (uint256 low, uint256 high) = (0, end);
            while (high - low > 128 && gasleft() > 10 * SPARE_GAS) {
                uint256 middle = (low + high) / 2;
                if (hasLaterPool(slot + 2, wanted, middle, end)) high = middle;
                else low = middle;
            }
            found = new uint256[](MOST_FOUND);
            uint256 count;
            // The bisection errs towards later NFTs, so the search goes back, until it is some way
            // past the last one found. Of too many the earliest are kept.
            uint256 nft = high + 640 < end ? high + 640 : end;
            for (uint256 left = 4096; nft > 0 && left > 0 && gasleft() > SPARE_GAS; left--) {
                uint256 position = load(--nft, slot + 2, 1);
                if (uint80(position) != wanted) continue;
                left = 512;
                if (position >> 128 != 0) found[count++ % MOST_FOUND] = nft;
            }
            assembly { if lt(count, MOST_FOUND) { mstore(found, count) } }
        }
    }

    // The NFTs of a v4 position manager that have `token` on either side, among `most` of them
    // that start `skip` before the newest.
    function latestPositions(address manager, address token, uint256 skip, uint256 most)
        external
        view
        returns (uint256[] memory found)
    {
        unchecked {
            (uint256 end,,) = ask(manager, abi.encodeWithSignature("nextTokenId()"), 0);
            bytes memory key = abi.encodeWithSignature("getPoolAndPositionInfo(uint256)");
            found = new uint256[](MOST_FOUND);
            uint256 count;
            uint256 nft = end > skip ? end - skip : 0;
            for (; nft > 1 && most > 0 && gasleft() > SPARE_GAS; most--) {
                (uint256 first, int256 second,) = ask(manager, key, int256(--nft));
                if (first == uint160(token) || uint256(second) == uint160(token)) {
                    found[count++ % MOST_FOUND] = nft;
                }
            }
            assembly { if lt(count, MOST_FOUND) { mstore(found, count) } }
        }
    }

    // The v4 pools without a hook between two currencies, each as `fee << 24 | spacing`. It tries
    // every fee in basis points up to a tenth, with a spacing of twice those points, 60 and 200.
    function hooklessPools(address stateView, address first, address second)
        external
        view
        returns (uint256[] memory found)
    {
        unchecked {
            bytes memory slot0 = abi.encodeWithSignature("getSlot0(bytes32)");
            uint256[5] memory key = [uint256(uint160(first)), uint160(second), 0, 0, 0];
            found = new uint256[](MOST_FOUND);
            uint256 count;
            for (uint256 step; step < 3003 && gasleft() > SPARE_GAS; step++) {
                key[2] = step / 3 * 100;
                key[3] = step % 3 == 0 ? key[2] / 50 : step % 3 == 1 ? 60 : 200;
                int256 id;
                assembly { id := keccak256(key, 160) }
                (uint256 price,,) = ask(stateView, slot0, id);
                if (price != 0 && count < MOST_FOUND) found[count++] = key[2] << 24 | key[3];
            }
            assembly { mstore(found, count) }
        }
    }

    function hasLaterPool(uint256 positions, uint256 wanted, uint256 nft, uint256 end)
        private
        view
        returns (bool)
    {
        unchecked {
            // Burned NFTs tell nothing, and on some chains they are most.
            if (nft + 512 < end) end = nft + 512;
            for (uint256 seen; nft < end && seen < 128; nft++) {
                uint256 pool = uint80(load(nft, positions, 1));
                if (pool >= wanted) return true;
                if (pool != 0) seen++;
            }
            return false;
        }
    }

    function load(uint256 key, uint256 slot, uint256 field) private view returns (uint256 word) {
        assembly {
            mstore(0, key)
            mstore(32, slot)
            word := sload(add(keccak256(0, 64), field))
        }
    }

    // The answer's first two words and its last but one. It uses no new memory.
    function ask(address target, bytes memory start, int256 argument)
        private
        view
        returns (uint256 first, int256 second, int256 lastButOne)
    {
        assembly {
            let call_ := mload(64)
            let size := mload(start)
            for { let at := 0 } lt(at, size) { at := add(at, 32) } {
                mstore(add(call_, at), mload(add(add(start, 32), at)))
            }
            mstore(add(call_, size), argument)
            let answered := staticcall(gas(), target, call_, add(size, 32), 0, 64)
            if or(iszero(answered), lt(returndatasize(), 32)) { revert(0, 0) }
            first := mload(0)
            second := mload(32)
            if gt(returndatasize(), 63) {
                returndatacopy(0, sub(returndatasize(), 64), 32)
                lastButOne := mload(0)
            }
        }
    }
}
