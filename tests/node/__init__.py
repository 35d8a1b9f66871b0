"""The practice node: a small full node that really validates blocks, for tests and the demo."""
