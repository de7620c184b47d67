"""The `edgesig` command, one module a group of commands."""
