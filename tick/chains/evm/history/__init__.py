"""The past of EVM tokens and wallets, from logs, old state and Blockscout."""
