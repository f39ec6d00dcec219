"""From a message to an answer: routing, the loop, the ledger, the guard, the narrator."""
