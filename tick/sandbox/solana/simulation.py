"""simulateTransaction."""

import json
from base64 import b64decode

from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata

from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.replies import INVALID_PARAMS, Json, RefusalError, at_slot

_BLOCKHASH_LIFE = 150


def simulate(engine: Engine, packed: str, config: Json) -> Json:
    transaction = _transaction(packed, config)
    outcome = engine.svm.simulate_transaction(transaction)
    failed = isinstance(outcome, FailedTransactionMetadata)
    error = json.loads(outcome.to_json())["err"] if failed else None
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
            "accounts": None,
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
    if config.get("sigVerify"):
        raise RefusalError(INVALID_PARAMS, "Invalid params: the sandbox checks no signatures")
    return VersionedTransaction.from_bytes(b64decode(packed, validate=True))
