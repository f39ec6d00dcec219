"""Pure rules on chain-neutral facts: who is linked, who bought early, where tokens went."""
