"""Output lines for a relay or a till, and inputs for dry contacts."""
