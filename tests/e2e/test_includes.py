"""Includes point one way, in the order of the table in docs/architecture.md."""

import os
import re

from harness import ROOT

FOLDERS = re.findall(r"^\| `([a-z/]+/)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
AFTER_UTIL = FOLDERS.index("src/util/") + 1
LAYERS = [*FOLDERS[:AFTER_UTIL], "src/miner.h", *FOLDERS[AFTER_UTIL:], "src/main.c"]
SOURCES = sorted(
    str(path.relative_to(ROOT))
    for top in ("block", "rpc", "gpu", "src")
    for path in (ROOT / top).rglob("*")
    if path.suffix in {".c", ".h", ".cl"}
)


def layer(path):
    return next((each for each in LAYERS if path.startswith(each)), None)


def includes(source):
    """The project's files that it includes, named from the top or from its own folder."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (ROOT / source).read_text(), re.M):
        beside = os.path.normpath(os.path.join(os.path.dirname(source), name))
        yield from {name, beside}.intersection(SOURCES)


def test_the_table_names_every_folder_and_no_other_file_is_loose():
    assert {layer(source) or source for source in SOURCES} == set(LAYERS)


def test_a_folder_includes_only_those_above_it():
    edges = [(source, header) for source in SOURCES for header in includes(source)]
    assert ("src/main.c", "src/cmd/cmd.h") in edges
    assert not [
        (source, header)
        for source, header in edges
        if LAYERS.index(layer(header)) > LAYERS.index(layer(source))
        or (layer(source), layer(header)) == ("gpu/", "rpc/")
    ]
