"""The HTTP API, and the pages for signers and operators."""
