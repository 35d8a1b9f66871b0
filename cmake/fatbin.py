"""Compiles a kernel source to a CUDA fatbin, as `nvcc -fatbin` would, without the toolkit.

NVRTC makes the PTX, ptxas the machine code, and nvFatbin packs them. All three come from the
packages in scripts/requirements-cuda.txt. What ptxas says of each kernel goes to OUTPUT.log.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import sysconfig
import tempfile
from ctypes import CDLL, Array, byref, c_char_p, c_size_t, c_void_p, create_string_buffer
from pathlib import Path

PACKAGES = Path(sysconfig.get_path("platlib"), "nvidia")


def call(library: CDLL, name: str, *arguments: object) -> None:
    """Ends the program if the function returns an error code."""
    if code := library[name](*arguments):
        sys.exit(f"{name} failed with code {code}")


def texts(items: list[str]) -> Array[c_char_p]:
    """A C array of strings."""
    return (c_char_p * len(items))(*(item.encode() for item in items))


def fetch(library: CDLL, handle: c_void_p, size_function: str, function: str) -> bytes:
    """A result that the library gives in two calls: its size, then its bytes."""
    size = c_size_t()
    call(library, size_function, handle, byref(size))
    buffer = create_string_buffer(size.value)
    call(library, function, handle, buffer)
    return buffer.raw


def compile_ptx(source: Path, options: list[str]) -> bytes:
    """The source's PTX. An error in the source ends the program with the compiler's log."""
    nvrtc = CDLL(str(PACKAGES / "cuda_nvrtc/lib/libnvrtc.so.12"))
    program = c_void_p()
    text = source.read_bytes()
    call(nvrtc, "nvrtcCreateProgram", byref(program), text, bytes(source), 0, None, None)
    if code := nvrtc.nvrtcCompileProgram(program, len(options), texts(options)):
        log = fetch(nvrtc, program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog")
        sys.exit(log.rstrip(b"\0").decode() + f"nvrtcCompileProgram failed with code {code}")
    return fetch(nvrtc, program, "nvrtcGetPTXSize", "nvrtcGetPTX").rstrip(b"\0")


def assemble(ptx: bytes, architecture: str) -> tuple[bytes, str]:
    """The machine code, and the assembler's report."""
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "kernels.ptx"), Path(folder, "kernels.cubin")
        source.write_bytes(ptx)
        ptxas = PACKAGES / "cuda_nvcc/bin/ptxas"
        options = ["--verbose", f"--gpu-name=sm_{architecture}", f"--output-file={cubin}"]
        done = subprocess.run(
            [ptxas, *options, source], capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr + "ptxas failed")
        return cubin.read_bytes(), done.stderr


def pack(ptx: bytes, ptx_architecture: str, cubins: dict[str, bytes]) -> bytes:
    """The fatbin. Its compression is the kind that every driver of CUDA 12 can undo."""
    library = CDLL(str(PACKAGES / "nvfatbin/lib/libnvfatbin.so.12"))
    fatbin = c_void_p()
    options = ["-compress-all", "-compress-mode=speed"]
    call(library, "nvFatbinCreate", byref(fatbin), texts(options), c_size_t(len(options)))
    for name, cubin in cubins.items():
        call(library, "nvFatbinAddCubin", fatbin, cubin, c_size_t(len(cubin)), name.encode(), None)
    size = c_size_t(len(ptx))
    call(library, "nvFatbinAddPTX", fatbin, ptx, size, ptx_architecture.encode(), None, None)
    return fetch(library, fatbin, "nvFatbinSize", "nvFatbinGet")


def main() -> None:
    """Runs as the command line says."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="with its includes in place")
    parser.add_argument("output", type=Path)
    parser.add_argument("--ptx", required=True, help="an architecture, such as 61")
    parser.add_argument("--machine", nargs="*", default=[], help="architectures for machine code")
    parser.add_argument("-D", dest="defines", action="append", default=[])
    args = parser.parse_args()

    options = [f"-arch=compute_{args.ptx}", *(f"-D{define}" for define in args.defines)]
    ptx = compile_ptx(args.source, options)
    cubins, reports = {}, ""
    for architecture in args.machine:
        cubins[architecture], report = assemble(ptx, architecture)
        reports += report
    Path(f"{args.output}.log").write_text(reports)
    args.output.write_bytes(pack(ptx, args.ptx, cubins))


if __name__ == "__main__":
    main()
