"""The DRAM bytes of an Equihash nonce: modelled for several cards, and measured where ncu can.

A stage writes each byte once, and reads it once if the second-level cache keeps a sector from one
bucket's group until the next one's. The model finds out how often it does, by replaying a part of
each stage against a cache that drops the line used least recently. It knows nothing of spills.
"""

from __future__ import annotations

import csv
import functools
import heapq
import math
import random
import shutil
from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.table import heading, row
from harness import Adit

LINE, FETCH = 128, 64  # bytes that the cache allocates, and that it fetches at once
SAMPLED_TILES = 32  # against a cache that is smaller in proportion
WAVES = 4  # of groups in a replay; the first and the last are not counted
GATHER, STORE = 0.35, 0.25  # the start and the end of a join's time
JITTER = 0.1  # of a group's time
HASH_TIME = 2.5  # of a tile, in joins
HASHING_STAGES = (2, 3, 4)
CACHE_USE = 0.75  # a real cache keeps less than an ideal one; fitted to ncu on the H100
INDEX_BYTES = 1  # for each cell
USABLE_BANDWIDTH = 0.88


class Size(NamedTuple):
    """As in gpu/kernels/equihash/memory.h."""

    buckets: int
    cell: int  # items, on average
    levels: tuple[tuple[tuple[int, ...], int], ...]  # an item's bytes in each array, and of origin
    cycles: float  # of all multiprocessors for a nonce: the H100's, with 99 KiB and overlap


LEVELS_144_5 = (((16,), 2), ((16,), 0), ((8, 4), 1), ((8,), 2), ((4,), 4))
LEVELS_192_7 = (((16, 8), 0), ((16, 4), 2), ((16,), 4), ((16,), 4), *LEVELS_144_5[2:])
LEVELS_200_9 = (
    *(((16, 8), 1), ((16, 8), 0), ((16, 4), 2), ((16,), 3), ((16,), 1)),
    *(((8, 4), 2), ((8, 4), 0), ((8,), 1), ((4,), 3)),
)
SIZES = {
    "144,5": Size(4096, 2, LEVELS_144_5, 1.05e9),
    "192,7": Size(4096, 2, LEVELS_192_7, 1.65e9),
    "200,9": Size(512, 8, LEVELS_200_9, 0.11e9),
}


class Card(NamedTuple):
    """From its maker's specifications."""

    name: str
    units: int
    hertz: float
    l2_mib: float
    bandwidth: float
    partitions: int = 1  # each keeps its own copy of a line


H100 = Card("H100", 132, 1.98e9, 50, 3350e9, partitions=2)
CARDS = (
    Card("RTX 3060", 28, 1.78e9, 3, 360e9),
    Card("RTX 3090", 82, 1.70e9, 6, 936e9),
    Card("RTX 5060 Ti", 36, 2.57e9, 32, 448e9),
)


class Access(NamedTuple):
    """Bytes `start` to `end` of an array in a tile. Array -1 stands for all that is written."""

    time: float
    array: int
    tile: int
    start: int
    end: int


def read_ahead(card: Card, size: Size) -> int:
    """The distance that gpu/equihash_queue.c takes."""
    bucket_bytes = size.buckets * size.cell * sum(size.levels[0][0])
    distance = min(int(card.l2_mib * 2**20 / 12 / bucket_bytes), max(card.units // 4, 8))
    return distance if distance >= 8 else 0


def schedule(card: Card, hashing: float, chance: random.Random) -> list[tuple[float, float, bool]]:
    """When each group starts, how long it takes, and whether it hashes."""
    free = [chance.random() for _ in range(card.units)]
    heapq.heapify(free)
    groups: list[tuple[float, float, bool]] = []
    for number in range(round(WAVES * card.units * (1 + hashing))):
        share = hashing / (1 + hashing)
        hashes = int((number + 1) * share) > int(number * share)
        length = chance.gauss(1, JITTER) * (HASH_TIME if hashes else 1)
        groups.append((free[0], length, hashes))
        heapq.heapreplace(free, free[0] + length)
    return groups


def poisson(mean: float, chance: random.Random) -> int:
    """The items of a cell."""
    count, total = 0, chance.expovariate(1)
    while total < mean:
        count, total = count + 1, total + chance.expovariate(1)
    return count


def accesses(
    size: Size, stage: int, groups: list[tuple[float, float, bool]], ahead: int
) -> Iterator[Access]:
    """What the groups do to the sampled tiles, from the middle bucket on."""
    chance = random.Random(stage)
    bucket, items = size.buckets // 2, size.buckets * size.cell
    expected = bucket * size.cell
    ends = [round(chance.gauss(expected, math.sqrt(expected))) for _ in range(SAMPLED_TILES)]
    for number, (start, length, hashes) in enumerate(groups):
        level = 0 if hashes else stage
        if level < len(size.levels):
            written = item_bytes(size, level) * items * SAMPLED_TILES // size.buckets
            yield Access(start + length * (1 - STORE / 2), -1, number, 0, written)
        if hashes:
            continue
        for tile in range(SAMPLED_TILES):
            first = ends[tile]
            ends[tile] += poisson(size.cell, chance)
            time = start + length * GATHER * tile / SAMPLED_TILES
            for array, width in enumerate(size.levels[stage - 1][0]):
                yield Access(time, array, tile, first * width, ends[tile] * width)
                per_line = math.ceil(LINE / (size.cell * width))
                if ahead and stage < len(size.levels) and (bucket + ahead - tile) % per_line == 0:
                    line = (bucket + ahead) // per_line * per_line * size.cell * width
                    yield Access(start + length * GATHER, array, tile, line, line + LINE)
        bucket += 1


def item_bytes(size: Size, level: int) -> int:
    """What is written for each item of a level."""
    arrays, origin = size.levels[level]
    return sum(arrays) + origin


@functools.cache
def read_again(card: Card, size: Size, stage: int, hashing: float, ahead: int) -> float:
    """Fetches from DRAM in the middle of a stage, for each first fetch."""
    groups = schedule(card, hashing, random.Random(0))
    lines = CACHE_USE * card.l2_mib * 2**20 / card.partitions / LINE
    room = lines * SAMPLED_TILES / size.buckets
    cache: OrderedDict[tuple[int, int, int], set[int]] = OrderedDict()
    seen: set[tuple[int, int, int]] = set()
    fetches = firsts = 0
    for time, array, tile, start, end in sorted(accesses(size, stage, groups, ahead)):
        is_counted = array >= 0 and groups[card.units][0] < time < groups[-card.units][0]
        for part in range(start // FETCH, math.ceil(end / FETCH)) if end > start else ():
            line = (array, tile, part * FETCH // LINE)
            held = cache.setdefault(line, set())
            cache.move_to_end(line)
            fetches += is_counted and part not in held
            firsts += is_counted and (array, tile, part) not in seen
            held.add(part)
            seen.add((array, tile, part))
            if len(cache) > room:
                cache.popitem(last=False)
    return fetches / firsts


def modelled(card: Card, size: Size, variant: str) -> float:
    """The bytes of a nonce."""
    levels = len(size.levels)
    ahead = read_ahead(card, size) if "read-ahead" in variant else 0
    each = 0.0
    for stage in range(1, levels + 1):
        hashing = 1 / len(HASHING_STAGES) if "overlap" in variant and stage in HASHING_STAGES else 0
        each += item_bytes(size, stage - 1) + 2 * INDEX_BYTES / size.cell
        each += sum(size.levels[stage - 1][0]) * read_again(card, size, stage, hashing, ahead)
    return each * size.buckets**2 * size.cell


def measured(adit: Adit, name: str, device: str, kib: int, variant: str) -> float:
    """The bytes of a nonce by ncu, over the kernels of one batch after the self-test."""
    ncu = (
        *("ncu", "--csv", "--cache-control", "none", "--clock-control", "none"),
        *("--metrics", "dram__bytes_read.sum,dram__bytes_write.sum", "--print-units", "base"),
        *("--launch-skip", "600", "--launch-count", "42", "--kill", "yes"),
    )
    args = ("bench", "-a", name, "-d", device, "--shared-memory", kib, "--seconds", 60)
    done = adit.run(*args, env={"ADIT_VARIANT": variant}, wrapper=ncu, timeout=600)
    metrics = list(csv.DictReader(line for line in done.lines if line.startswith('"')))
    starts = [i for i, each in enumerate(metrics) if each["Kernel Name"] == "stage_1"][::2]
    if len(starts) < 2:
        raise RuntimeError(f"ncu measured no whole batch: {done.out[-500:]}{done.log}")
    batch = metrics[starts[0] : starts[1]]
    groups = int(batch[0]["Grid Size"].strip("()").split(",")[0])
    total = sum(float(each["Metric Value"].replace(",", "")) for each in batch)
    return total * SIZES[name].buckets / groups


def calibrate(adit: Adit, device: str) -> None:
    """The device's bytes in each geometry, beside the model's for an H100."""
    geometries = (48, 64, 99)
    heading("Size", "Variant", "Model of an H100, GB", *(f"{kib} KiB" for kib in geometries))
    for name, size in SIZES.items():
        for variant in ("overlap", "read-ahead"):
            figures = [measured(adit, name, device, kib, variant) for kib in geometries]
            figures.insert(0, modelled(H100, size, variant))
            row(name, variant, *(f"{each / 1e9:.3f}" for each in figures))


def project() -> None:
    """Each card in the variant that moves the most bytes there, and the rates that bound it."""
    heading("Size", "Card", "L2, MiB", "GB", "Of the H100's", "DRAM allows", "Its cores allow")
    for name, size in SIZES.items():
        reference = modelled(H100, size, "overlap")
        for card in CARDS:
            variants = ("plain", "overlap", "read-ahead", "overlap+read-ahead")
            worst = max(modelled(card, size, variant) for variant in variants)
            row(
                *(name, card.name, card.l2_mib, f"{worst / 1e9:.2f}", f"{worst / reference:.2f}"),
                f"{USABLE_BANDWIDTH * card.bandwidth / worst:,.0f}",
                f"{card.units * card.hertz / size.cycles:,.0f}",
            )


def measure(adit: Adit, devices: list[str]) -> None:
    """The projections need no GPU."""
    project()
    if devices[0].startswith("cuda") and shutil.which("ncu"):
        print()
        calibrate(adit, devices[0])
