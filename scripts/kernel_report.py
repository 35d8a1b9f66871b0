"""Prints the registers and spills of each kernel image: the worst among its kernels.

NVIDIA's figures are what ptxas said during the build. AMD's come from compiling the OpenCL source
with clang, as AMD's driver does.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# Each chip, and the KiB of local memory that its drivers offer.
AMD_CHIPS = {"gfx803": (32, 64), "gfx1030": (64,), "gfx1100": (64,)}
RDNA_CHIPS = ("gfx1030", "gfx1100")
# A driver compiles at the first start, so one that takes minutes is as bad as one that fails.
COMPILE_SECONDS = 180
AMD_COMPILER = (
    *("clang-19", "-x", "cl", "-cl-std=CL1.2", "-O3", "-S", "-o", "-"),
    *("--target=amdgcn--amdhsa", "-nogpulib", "-DOPENCL_NVIDIA=0"),
    *("-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/amdgcn--amdhsa.bc"),
)


class Image(NamedTuple):
    """A row of gpu_images[]."""

    name: str
    kib: int
    options: list[str]


class Usage(NamedTuple):
    """What one kernel takes of each thread. Spills count all of its private memory."""

    target: str
    spilled_bytes: int
    registers: int
    kernel: str


def read_images(folder: Path) -> list[Image]:
    """The images that the build made."""
    rows = [line.split() for line in (folder / "images.txt").read_text().splitlines()]
    return [Image(name, int(kib), options) for name, kib, *options in rows]


def nvidia_usage(folder: Path, image: Image) -> list[Usage]:
    """Every kernel of the image, on each architecture that has machine code."""
    log = (folder / f"{image.name}_{image.kib}.fatbin.log").read_text()
    pattern = r"entry function '(\w+)' for '(\w+)'.*?(\d+) bytes stack frame.*?Used (\d+) reg"
    return [
        Usage(target, int(spilled), int(registers), kernel)
        for kernel, target, spilled, registers in re.findall(pattern, log, re.DOTALL)
    ]


def amd_usage(folder: Path, image: Image, chip: str) -> list[Usage]:
    """Every kernel of the image, compiled for the chip."""
    command = [*AMD_COMPILER, f"-mcpu={chip}", *image.options, str(folder / f"{image.name}.cl")]
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=COMPILE_SECONDS
    )
    pattern = r"\.amdhsa_kernel (\w+).*?; NumVgprs: (\d+).*?; ScratchSize: (\d+)"
    found = re.findall(pattern, done.stdout, re.DOTALL)
    if done.returncode or not found:
        sys.exit(f"{done.stderr}{image.name} at {image.kib} KiB does not compile for {chip}")
    return [Usage(chip, int(spilled), int(count), kernel) for kernel, count, spilled in found]


def is_picked(image: Image, images: list[Image], kib: int) -> bool:
    """Whether it is the largest geometry of its source within so much local memory."""
    fitting = [other.kib for other in images if other.name == image.name and other.kib <= kib]
    return image.kib == max(fitting, default=0)


def worst_usage(folder: Path, image: Image, images: list[Image]) -> list[Usage]:
    """The image's worst kernel on each target."""
    usage = nvidia_usage(folder, image)
    for chip, sizes in AMD_CHIPS.items():
        if any(is_picked(image, images, kib) for kib in sizes):
            usage += amd_usage(folder, image, chip)
    targets = dict.fromkeys(each.target for each in usage)
    return [max(each for each in usage if each.target == target) for target in targets]


def main() -> None:
    """Runs as the command line says."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build's gpu/ folder")
    parser.add_argument("names", nargs="*", help="only these sources, such as groestl")
    args = parser.parse_args()
    images = [each for each in read_images(args.folder) if each.name in (args.names or [each.name])]

    row = "{:<20} {:>4} {:<8} {:>9} {:>13}  {}".format
    print(row("Source", "KiB", "Target", "Registers", "Spilled bytes", "Kernel"))
    faults = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda image: worst_usage(args.folder, image, images), images)
        for image, usage in zip(images, results, strict=True):
            for target, spilled, registers, kernel in usage:
                print(row(image.name, image.kib, target, registers, spilled, kernel))
                if spilled and target in RDNA_CHIPS:
                    faults.append(f"{image.name}: {kernel} spills {spilled} bytes on {target}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
