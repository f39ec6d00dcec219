"""The recorded transactions, all in the `json` encoding."""

import json
import struct
from base64 import b64decode

from base58 import b58encode
from solders.transaction import VersionedTransaction

from tests.support.solana import recording
from tick.chains.solana.addresses import SYSTEM_PROGRAM, TOKEN_PROGRAMS, key_bytes


def recorded(name):
    file = recording(f"transactions/{name}")
    row = file[0] if isinstance(file, list) else file.get("result", file)
    if isinstance(row["transaction"], list):
        return {"slot": 0, "blockTime": 0, **row, "transaction": _unpacked(row["transaction"][0])}
    if isinstance(row["transaction"]["message"]["accountKeys"][0], dict):
        _compile(row)
    return row


def _unpacked(text):
    transaction = VersionedTransaction.from_bytes(b64decode(text))
    message = transaction.message
    instructions = [
        {
            "programIdIndex": each.program_id_index,
            "accounts": list(each.accounts),
            "data": b58encode(each.data).decode(),
        }
        for each in message.instructions
    ]
    return {
        "signatures": list(map(str, transaction.signatures)),
        "message": {
            "accountKeys": list(map(str, message.account_keys)),
            "header": json.loads(message.header.to_json()),
            "instructions": instructions,
        },
    }


def _compile(row):
    """From `jsonParsed`."""
    message = row["transaction"]["message"]
    keys = [key["pubkey"] for key in message["accountKeys"]]
    signers = sum(key["signer"] for key in message["accountKeys"])
    message["header"] = {"numRequiredSignatures": signers, "numReadonlyUnsignedAccounts": 0}
    message["accountKeys"] = keys
    row["meta"].pop("loadedAddresses", None)
    for group in [message, *row["meta"]["innerInstructions"]]:
        for each in group["instructions"]:
            if "parsed" in each:
                each["accounts"], data = _packed(each["programId"], **each["parsed"])
                each["data"] = b58encode(data).decode()
            each["programIdIndex"] = keys.index(each["programId"])
            each["accounts"] = [keys.index(key) for key in each["accounts"]]


def _packed(program, type, info):  # noqa: A002 - the node's own field name
    """Instructions that move nothing are left empty."""

    def accounts(*names):
        return [info[name] for name in names]

    match "system" if program == SYSTEM_PROGRAM else program in TOKEN_PROGRAMS and "token", type:
        case "system", "transfer":
            return accounts("source", "destination"), struct.pack("<IQ", 2, info["lamports"])
        case "system", "createAccount":
            data = struct.pack("<IQQ", 0, info["lamports"], info["space"])
            return accounts("source", "newAccount"), data + key_bytes(info["owner"])
        case "token", "transfer":
            data = struct.pack("<BQ", 3, int(info["amount"]))
            return accounts("source", "destination", "authority"), data
        case "token", "transferChecked":
            data = struct.pack("<BQx", 12, int(info["tokenAmount"]["amount"]))
            return accounts("source", "mint", "destination", "authority"), data
        case "token", "mintTo":
            data = struct.pack("<BQ", 7, int(info["amount"]))
            return accounts("mint", "account", "mintAuthority"), data
        case "token", "initializeMint2":
            data = bytes([20, info["decimals"]]) + key_bytes(info["mintAuthority"]) + b"\0"
            return accounts("mint"), data
    return [], b""
