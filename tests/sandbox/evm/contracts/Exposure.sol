// What a wallet can be exposed to: lures, permits, NFT grants and delegated code.
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {Lure, LureMill} from "./Demo.sol";

// Like many older tokens, it logs the allowance again each time that it is used.
contract PermitToken is ERC20Permit {
    constructor() ERC20("Permit Token", "PERMIT") ERC20Permit("Permit Token") {
        _mint(msg.sender, 1_000_000_000 ether);
    }

    function _approve(address owner, address spender, uint256 value, bool) internal override {
        super._approve(owner, spender, value, true);
    }
}

contract Collection is ERC721("Sandbox Pictures", "PIC") {
    function mint(address to, uint256 id) external {
        _mint(to, id);
    }
}

contract Sweeper {
    address private immutable thief = msg.sender;

    receive() external payable {
        (bool sent,) = thief.call{value: msg.value}("");
        require(sent);
    }
}

contract SmartAccount {
    address private immutable relayer = msg.sender;

    receive() external payable {}

    function execute(address to, bytes calldata data) external {
        require(msg.sender == relayer);
        (bool done,) = to.call(data);
        require(done);
    }
}

// Stands in for ENS's Universal Resolver.
contract Names {
    error ResolverNotFound(bytes name);
    error OffchainLookup(address sender, string[] urls, bytes data, bytes4 callback, bytes extra);

    mapping(bytes32 => address) private addresses;
    mapping(bytes32 => string) private gateways;

    function set(bytes32 node, address to, string calldata gateway) external {
        (addresses[node], gateways[node]) = (to, gateway);
    }

    function resolve(bytes calldata name, bytes calldata data)
        external
        view
        returns (bytes memory, address)
    {
        bytes32 node = bytes32(data[4:]);
        require(node == hashOf(name));
        if (bytes(gateways[node]).length > 0) {
            string[] memory urls = new string[](1);
            urls[0] = gateways[node];
            revert OffchainLookup(address(this), urls, data, this.resolve.selector, "");
        }
        if (addresses[node] == address(0)) revert ResolverNotFound(name);
        return (abi.encode(addresses[node]), address(this));
    }

    function hashOf(bytes calldata name) public pure returns (bytes32) {
        uint256 end = uint256(uint8(name[0])) + 1;
        return end == 1 ? bytes32(0) : keccak256(abi.encode(hashOf(name[end:]), keccak256(name[1:end])));
    }
}
