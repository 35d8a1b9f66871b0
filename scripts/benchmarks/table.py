"""Markdown tables, printed as their rows come."""

from __future__ import annotations


def row(*cells: object) -> None:
    """Print one row."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: object) -> None:
    """Begin a table."""
    row(*names)
    row(*["---"] * len(names))
