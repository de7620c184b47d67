"""The `edgesig` command."""
