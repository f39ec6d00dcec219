"""Searches for powers by their effects: runs a plan's trials, and goes deeper where it must.

A call that harms holders is a proof. A state that harms them is a candidate, until calls are found
that bring it about. A setter is ruled out only if all its states were tried and did no harm, and
is passed over if all its callers are proved able to do whatever it could.
"""
