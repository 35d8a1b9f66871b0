"""What scripts/bench measures. Each part prints a table in Markdown."""
