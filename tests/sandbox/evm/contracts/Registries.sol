// Stand-ins for the ERC-8004 registries, with the part of their ABIs that Tick reads.
pragma solidity ^0.8.24;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

contract Identities is ERC721("Agents", "AGENT") {
    uint256 private count;
    mapping(uint256 => string) private uris;
    mapping(uint256 => address) public getAgentWallet;

    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event MetadataSet(
        uint256 indexed agentId, string indexed indexedKey, string metadataKey, bytes metadataValue
    );

    function register(string calldata uri) external returns (uint256 id) {
        id = count++;
        uris[id] = uri;
        _mint(msg.sender, id);
        emit Registered(id, uri, msg.sender);
        _payAt(id, msg.sender);
    }

    function setAgentWallet(uint256 id, address wallet, uint256, bytes calldata) external {
        require(msg.sender == ownerOf(id), "not the owner");
        _payAt(id, wallet);
    }

    function tokenURI(uint256 id) public view override returns (string memory) {
        _requireOwned(id);
        return uris[id];
    }

    function _update(address to, uint256 id, address by) internal override returns (address from) {
        from = super._update(to, id, by);
        if (from != address(0)) _payAt(id, address(0));
    }

    function _payAt(uint256 id, address wallet) private {
        getAgentWallet[id] = wallet;
        bytes memory value = wallet == address(0) ? bytes("") : abi.encodePacked(wallet);
        emit MetadataSet(id, "agentWallet", "agentWallet", value);
    }
}

contract Reputations {
    struct Entry {
        int128 value;
        uint8 places;
        bool revoked;
        string tag;
    }

    struct Columns {
        address[] clients;
        uint64[] indexes;
        int128[] values;
        uint8[] places;
        string[] tags;
        string[] secondTags;
        bool[] revoked;
    }

    Identities private immutable identities;
    mapping(uint256 => address[]) private clients;
    mapping(uint256 => mapping(address => Entry[])) private entries;

    constructor(Identities identities_) {
        identities = identities_;
    }

    function giveFeedback(
        uint256 id,
        int128 value,
        uint8 places,
        string memory tag,
        string memory,
        string memory,
        string memory,
        bytes32
    ) external {
        require(msg.sender != identities.ownerOf(id), "own agent");
        if (entries[id][msg.sender].length == 0) clients[id].push(msg.sender);
        entries[id][msg.sender].push(Entry(value, places, false, tag));
    }

    function revokeFeedback(uint256 id, uint64 index) external {
        entries[id][msg.sender][index - 1].revoked = true;
    }

    function getClients(uint256 id) external view returns (address[] memory) {
        return clients[id];
    }

    // Seven arrays are too many for the stack, so they are returned as the inside of a struct.
    function readAllFeedback(uint256 id, address[] memory by, string memory, string memory, bool all)
        external
        view
    {
        Columns memory out = _columns(0);
        for (uint256 pass; pass < 2; pass++) {
            uint256 row;
            for (uint256 i; i < by.length; i++) {
                Entry[] storage own = entries[id][by[i]];
                for (uint64 j; j < own.length; j++) {
                    if (own[j].revoked && !all) continue;
                    if (pass == 1) _fill(out, row, by[i], j + 1, own[j]);
                    row++;
                }
            }
            if (pass == 0) out = _columns(row);
        }
        bytes memory encoded = abi.encode(out);
        assembly {
            return(add(encoded, 64), sub(mload(encoded), 32))
        }
    }

    function _columns(uint256 rows) private pure returns (Columns memory out) {
        out.clients = new address[](rows);
        out.indexes = new uint64[](rows);
        out.values = new int128[](rows);
        out.places = new uint8[](rows);
        out.tags = new string[](rows);
        out.secondTags = new string[](rows);
        out.revoked = new bool[](rows);
    }

    function _fill(Columns memory out, uint256 row, address client, uint64 index, Entry storage entry)
        private
        view
    {
        out.clients[row] = client;
        out.indexes[row] = index;
        out.values[row] = entry.value;
        out.places[row] = entry.places;
        out.tags[row] = entry.tag;
        out.revoked[row] = entry.revoked;
    }
}
