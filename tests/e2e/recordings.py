"""What real nodes said, kept in tests/recorded. With ADIT_RECORD set, their tests write it anew."""

from __future__ import annotations

import json
import os
from typing import Any

from harness import ROOT

FOLDER = ROOT / "tests" / "recorded"


def recorded(name: str) -> dict[str, Any]:
    """The recording of that name, such as `zcash/replies`."""
    return dict(json.loads((FOLDER / f"{name}.json").read_text()))


def record(name: str, members: dict[str, Any]) -> None:
    """Replace a recording, if that is asked for. Each member takes one line."""
    if "ADIT_RECORD" in os.environ:
        path = FOLDER / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
