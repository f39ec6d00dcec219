"""simulateTransaction."""

import json
from base64 import b64decode

from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata

from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.replies import INVALID_PARAMS, Json, RefusalError, at_slot, encoded

_BLOCKHASH_LIFE = 150


def simulate(engine: Engine, packed: str, config: Json) -> Json:
    transaction = _transaction(packed, config)
    outcome = engine.svm.simulate_transaction(transaction)
    wanted = config.get("accounts")
    addresses = wanted["addresses"] if wanted else []
    accounts: list[Json | None]
    if isinstance(outcome, FailedTransactionMetadata):
        error, accounts = json.loads(outcome.to_json())["err"], [None] * len(addresses)
    else:
        after = {str(address): account for address, account in outcome.post_accounts()}
        error = None
        accounts = [encoded(after.get(key) or engine.account(key), wanted) for key in addresses]
    replacement = {
        "blockhash": str(engine.svm.latest_blockhash()),
        "lastValidBlockHeight": engine.clock.slot + _BLOCKHASH_LIFE,
    }
    meta = outcome.meta()
    return at_slot(
        engine,
        {
            "err": error,
            "logs": meta.logs(),
            "accounts": accounts if wanted else None,
            "unitsConsumed": meta.compute_units_consumed(),
            "fee": meta.fee(),
            "returnData": None,
            "innerInstructions": None,
            "replacementBlockhash": replacement if config.get("replaceRecentBlockhash") else None,
        },
    )


def _transaction(packed: str, config: Json) -> VersionedTransaction:
    if config.get("encoding") != "base64":
        raise RefusalError(INVALID_PARAMS, "Invalid params: the sandbox decodes only base64")
    transaction = VersionedTransaction.from_bytes(b64decode(packed, validate=True))
    if config.get("sigVerify") and config.get("replaceRecentBlockhash"):
        raise RefusalError(INVALID_PARAMS, "sigVerify may not be used with replaceRecentBlockhash")
    if config.get("sigVerify") and not all(transaction.verify_with_results()):
        raise RefusalError(-32003, "Transaction signature verification failure")
    return transaction
