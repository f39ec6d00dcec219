"""Wallet checks and reports: approvals, delegation, poisoning, drains and holdings."""
