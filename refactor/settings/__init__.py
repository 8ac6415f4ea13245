"""`pdrefactor.toml`, rule packs and flags, read into typed and validated values."""
