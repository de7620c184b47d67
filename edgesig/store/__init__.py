"""Signers, attempts and the audit, encrypted, in SQLite or PostgreSQL."""
