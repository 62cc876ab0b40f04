"""The `hexzero` command."""
