"""English spelling."""
