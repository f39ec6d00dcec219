"""Tests whether a token can be sold, by trading it in a read-only simulation.

A sale goes through four files on its way to `Snapshot` and the node:

1. `sale.py` chooses the pool, with `pool_choice.py`.
2. `round_trip.py` plans the trades in that pool and draws the conclusions.
3. `trade.py` builds one buy, transfer or sale, and measures its tax.
4. `backend.py` runs the calls on the node.
"""
