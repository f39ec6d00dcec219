"""Conversations and receipts."""
