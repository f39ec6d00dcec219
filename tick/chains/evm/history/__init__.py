"""The history of EVM tokens and wallets, read from logs, archive state and Blockscout."""
