"""Lets `python3 tests/node` run this folder as the package that it is."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from node.cli import main

    main()
