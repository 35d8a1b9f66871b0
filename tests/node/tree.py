"""The block tree and its best chain. The most work wins, and of equals the first seen."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from node.block import Block
from node.encoding import ZERO_HASH, little, sha256d

SPACING = 60


@dataclass
class Entry:
    """A known block. One that the node made up, as history or as a rival's, has no `block`.

    `work` is that of the chain up to it, in blocks: whatever their `bits`, all weigh one unless a
    rival is made heavier. `fees` and `offered_bits` gather what templates on it have offered.
    """

    id: bytes
    previous: bytes
    height: int
    time: int
    version: int
    work: int
    block: Block | None = None
    valid: bool = True
    fees: dict[bytes, int] = field(default_factory=dict)
    offered_bits: set[int] = field(default_factory=set)


class Tree:
    """Blocks above a made-up history that ends at `height` and `time`.

    Made-up ids depend only on the genesis block, so that two trees agree until they are given
    different blocks. They end in their height, so a long history costs no memory.
    """

    def __init__(self, genesis: bytes, height: int, time: int, version: int) -> None:
        self._genesis, self._base, self._time, self._version = genesis, height, time, version
        self._entries: dict[bytes, Entry] = {}
        self._best: dict[int, Entry] = {}
        self.tip = self._history(height)

    def _history_id(self, height: int) -> bytes:
        if height <= 0:
            return self._genesis if height == 0 else ZERO_HASH
        return sha256d(self._genesis + little(height))[:28] + little(height)

    def _history(self, height: int) -> Entry:
        own, previous = self._history_id(height), self._history_id(height - 1)
        time = max(self._time - SPACING * (self._base - height), 0)
        entry = Entry(own, previous, height, time, self._version, height + 1)
        return self._entries.setdefault(own, entry)

    def find(self, block_id: bytes) -> Entry | None:
        """The block with this id, on any branch."""
        height = 0 if block_id == self._genesis else int.from_bytes(block_id[28:], "little")
        if height <= self._base and block_id == self._history_id(height):
            return self._history(height)
        return self._entries.get(block_id)

    def at(self, height: int) -> Entry | None:
        """The best chain's block at this height."""
        if height in self._best or not 0 <= height <= min(self._base, self.tip.height):
            return self._best.get(height)
        return self._history(height)

    def recent(self) -> list[Entry]:
        """The best chain above the made-up history, lowest first."""
        return [self._best[height] for height in sorted(self._best)]

    def lineage(self, entry: Entry | None) -> Iterator[Entry]:
        """A block, its parent, and so on."""
        while entry:
            yield entry
            entry = self.find(entry.previous)

    def median_time(self, entry: Entry) -> int:
        """The median time of the last eleven blocks."""
        times = sorted(each.time for each in itertools.islice(self.lineage(entry), 11))
        return times[len(times) // 2]

    def confirmations(self, entry: Entry) -> int:
        """As nodes count them: -1 off the best chain."""
        return self.tip.height - entry.height + 1 if self.at(entry.height) is entry else -1

    def add(self, entry: Entry) -> None:
        """Record a block whose parent is known, and reorganise if its branch has the most work."""
        self._entries[entry.id] = entry
        if entry.valid and entry.work > self.tip.work:
            self._move_to(entry)

    def _move_to(self, tip: Entry) -> None:
        branch = list(itertools.takewhile(self._is_aside, self.lineage(tip)))
        for height in range(tip.height + 1, self.tip.height + 1):
            self._best.pop(height, None)
        self._best |= {each.height: each for each in branch}
        self.tip = tip

    def _is_aside(self, entry: Entry) -> bool:
        return self.at(entry.height) is not entry

    def add_rival(self, parent: Entry, time: int, weight: int, miner: str) -> Entry:
        """Make up someone else's block on `parent`. Its id depends on `miner`."""
        ids = (sha256d(parent.id + little(n) + miner.encode()) for n in itertools.count())
        fresh = next(each for each in ids if each not in self._entries)
        entry = Entry(
            fresh, parent.id, parent.height + 1, time, self._version, parent.work + weight
        )
        self.add(entry)
        return entry

    def invalidate(self, entry: Entry) -> None:
        """Mark a block and all above it as invalid, and go to the best chain that remains."""
        known = [*map(self._history, range(entry.height - 1, self._base)), *self._entries.values()]
        doomed = {entry.id}
        for each in sorted(known, key=lambda each: each.height):
            if each.id in doomed or each.previous in doomed:
                each.valid = False
                doomed.add(each.id)
        valid = (each for each in self._entries.values() if each.valid)
        self._move_to(max(valid, key=lambda each: each.work))

    def tips(self) -> Iterator[tuple[Entry, int]]:
        """The end of each branch, and how many of its blocks are off the best chain."""
        parents = {each.previous for each in self._entries.values()}
        for entry in list(self._entries.values()):
            if entry is self.tip or (entry.id not in parents and self._is_aside(entry)):
                yield entry, len(list(itertools.takewhile(self._is_aside, self.lineage(entry))))
