"""`adit solve`, `bench`, `devices` and a change of tip, on every device that is present."""

import hashlib
import json
import random
import re
import subprocess

import pytest

from harness import CPU, EASY, HARD, ROOT, Exit, Miner
from node.groestl import groestl512
from node.proof import Equihash
from node.solver import solutions

FIXTURES = ROOT.parent / "shared" / "fixtures"
HALF = "7f" + "ff" * 31
HEADER = bytes(range(80)).hex()


def fixture(name):
    if not FIXTURES.is_dir():
        pytest.skip(f"no fixtures at {FIXTURES}")
    return json.loads((FIXTURES / name).read_text())


def listed(adit):
    everything = json.loads(adit.run("devices", "--json").expect().out)
    return [each for each in everything if each["usable"]]


@pytest.fixture(params=["cpu", "opencl:0", "cuda:0"])
def device(request, adit, tmp_path_factory):
    adit.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "compiled-kernels")
    found = [each for each in listed(adit) if each["id"] == request.param]
    if not found:
        pytest.skip(f"there is no {request.param}")
    return found[0]


def solve(adit, lines, *args):
    result = adit.run("solve", *args, stdin="\n".join(lines) + "\n", timeout=280).expect()
    return [json.loads(line) for line in result.lines]


def with_nonce(header, nonce):
    return header[:76] + nonce.to_bytes(4, "little")


def myr_gr(header):
    return int.from_bytes(hashlib.sha256(groestl512(header)).digest(), "little")


@pytest.mark.parametrize(
    "name", ["48-5-ZcashPoW", "96-5-BgoldPoW", "200-9-ZcashPoW", "144-5-BgoldPoW"]
)
def test_solve_finds_the_recorded_solutions(adit, device, name):
    recorded = fixture(f"equihash/recall-{name}.json")
    if recorded["n"] > 96 and device["id"] != "cpu" and not device["pci"]:
        pytest.skip(
            "full sizes are slow on an emulated GPU, and the unit tests have run them there"
        )
    answers = solve(
        adit,
        [case["equihash_input"] for case in recorded["cases"]],
        *("-a", f"{recorded['n']},{recorded['k']}", "--pers", recorded["personalization"]),
        *("-d", device["id"]),
    )
    found = 0
    for case, answer in zip(recorded["cases"], answers, strict=True):
        assert len(set(answer["solutions"])) == len(answer["solutions"])
        assert set(answer["solutions"]) <= set(case["solutions"])
        found += len(answer["solutions"])
    assert found >= 0.98 * recorded["total_solutions"]


def known_answers(proof):
    """The self-test's headers, each with the starts of its solutions in hex."""
    source = (ROOT / "src" / "device" / "known_answers.c").read_text()
    table = source.split(f" equihash{proof.n}_{proof.k}[]")[1].partition(";")[0]
    header = bytes((37 * i + 11) % 256 for i in range(136))
    return {
        header + int(nonce).to_bytes(4, "little"): re.findall(r"0x(\w+)", starts)
        for nonce, starts in re.findall(r"{(\d+),\s*{(.*?)}}", table, re.DOTALL)
    }


SMALL = [Equihash(48, 5), Equihash(96, 5, "BgoldPoW")]
LARGE = [Equihash(200, 9), Equihash(144, 5, "BgoldPoW"), Equihash(192, 7)]


@pytest.mark.parametrize("proof", SMALL + LARGE, ids=lambda proof: f"{proof.n},{proof.k}")
def test_the_known_answers_are_solutions_by_another_verifier(adit, proof):
    known = known_answers(proof)
    assert sum(map(len, known.values())) >= 26
    answers = solve(adit, [each.hex() for each in known], "-a", f"{proof.n},{proof.k}", "-d", "cpu")
    for (header, starts), answer in zip(known.items(), answers, strict=True):
        assert sorted(each[:8] for each in answer["solutions"]) == starts
        assert all(proof.solves(header, bytes.fromhex(each)) for each in answer["solutions"])


@pytest.mark.parametrize(("proof", "count"), [(SMALL[0], None), (SMALL[1], 1)], ids=["48", "96"])
def test_the_known_answers_are_complete_by_another_solver(proof, count):
    for header, starts in list(known_answers(proof).items())[:count]:
        assert sorted(each[:4].hex() for each in solutions(proof, header)) == starts


@pytest.mark.parametrize("size", ["48,5", "96,5", "200,9", "144,5", "192,7"])
def test_a_gpu_passes_the_known_answer_test(adit, device, size):
    if device["id"] == "cpu" or (size not in ("48,5", "96,5") and not device["gpu"]):
        pytest.skip("this is for GPUs, and for the small sizes on an emulated one")
    adit.run("bench", "-a", size, "--seconds", 0.01, "-d", device["id"], timeout=280).expect()


@pytest.mark.parametrize(("first", "count"), [(0, 1), (1021, 777), (2**32 - 333, 333)])
def test_solve_names_exactly_the_winning_nonces(adit, device, seed, first, count):
    header = with_nonce(random.Random(seed).randbytes(80), first)
    args = ("--nonces", count, "--target", HALF, "-d", device["id"])
    winners = [n for n in range(first, first + count) if myr_gr(with_nonce(header, n)) < 2**255]
    assert solve(adit, [header.hex()], *args) == [{"nonces": winners}]


def test_a_long_range_is_the_same_on_every_device(adit, device):
    args = ("--nonces", 400_001, "--target", HALF)
    nonces = solve(adit, [HEADER], *args, "-d", device["id"])[0]["nonces"]
    assert 198_000 < len(nonces) < 202_000
    assert nonces == sorted(set(nonces)) == solve(adit, [HEADER], *args, *CPU)[0]["nonces"]


def test_a_hash_equal_to_the_target_wins_and_one_above_does_not(adit, device):
    vector = fixture("myriad/pow-vectors.json")["vectors"][-1]
    nonce = int.from_bytes(bytes.fromhex(vector["header_hex"])[76:], "little")
    for below, winners in [(0, [nonce]), (1, [])]:
        args = ("--nonces", 1, "--target", f"{int(vector['pow_hash'], 16) - below:064x}")
        assert solve(adit, [vector["header_hex"]], *args, "-d", device["id"]) == [
            {"nonces": winners}
        ]


def test_solve_reads_a_file_as_people_save_it(adit):
    args = ("solve", "--nonces", 9, "--target", HALF, *CPU)
    clean = adit.run(*args, stdin=f"{HEADER}\n{HEADER}\n").expect()
    saved = adit.run(*args, stdin=f"\ufeff{HEADER.upper()} \r\n\r\n\t{HEADER}").expect()
    assert len(clean.lines) == 2
    assert saved.out == clean.out


def test_solve_answers_each_line_before_the_next_is_written(adit):
    command = [adit.path, "solve", "-a", "48,5", *CPU]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=adit.env, text=True, **pipes) as process:
        for byte in ("00", "01"):
            print(byte * 140, file=process.stdin, flush=True)
            assert list(json.loads(process.stdout.readline())) == ["solutions"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (HEADER[:-2], "80 bytes"),
        ("zz" + HEADER[2:], "character 1 "),
        (HEADER[:-8] + "ffffffff", "past 2^32"),
        ("0" * 10_000, "4096 bytes"),
    ],
    ids=["short", "not hex", "wraps", "endless"],
)
def test_solve_names_a_bad_line_and_answers_those_before_it(adit, line, cause):
    args = ("solve", "--nonces", 2, "--target", HALF, *CPU)
    result = adit.run(*args, stdin=f"{HEADER}\n{line}\n{HEADER}\n").expect(Exit.USAGE)
    assert len(result.lines) == 1
    assert "line 2 " in result.log
    assert cause in result.log


@pytest.mark.parametrize(("line", "missing"), [(HEADER, "--target"), ("00" * 140, "--algo")])
def test_solve_guesses_nothing(adit, line, missing):
    assert missing in adit.run("solve", *CPU, stdin=line).expect(Exit.USAGE).log


@pytest.mark.parametrize("algorithm", ["myr-gr", "scrypt", "equihash48_5", "equihash96_5"])
def test_bench_reports_verified_results(adit, algorithm):
    (row,) = json.loads(
        adit.run("bench", "--json", "-a", algorithm, "--seconds", 0.3, *CPU).expect().out
    )
    assert (row["algorithm"], row["device"], row["invalid"]) == (algorithm, "cpu", 0)
    assert (row["api"], row["driver"], row["watts"]) == ("CPU", "", None)
    assert row["seconds"] >= 0.3
    assert row["attempts_per_second"] > row["solutions_per_second"] / 4 >= 0
    assert row["solutions_per_second"] > 0 or not algorithm.startswith("equihash")


def test_batches_dropped_at_new_tips_harm_no_later_one(adit, device, start_node):
    adit.env["ADIT_VARIANT"] = "overlap+two-streams"
    node = start_node("bitcoinz", bits=HARD)
    miner = Miner(adit, *node.args, "-d", device["id"], "--refresh", 1)
    for _ in range(5):
        miner.run.wait_for_log(f"work for height .* on {node.mine()}")
        miner.wait_for_hashing()
    (shown,) = miner.status()["devices"]
    assert (shown["invalid"], shown["restarts"]) == (0, 0)
    node.change(bits=EASY)
    miner.run.wait_for_log(f"block {node.wait_for_block()} .* accepted")


def test_too_little_memory_is_refused_with_the_size_needed(adit, device):
    args = ("bench", "-a", "144,5", "--max-memory", "64M", "-d", device["id"])
    assert "needs" in adit.run(*args).expect(Exit.NO_DEVICE).log


def test_the_cpu_is_the_default_only_without_a_gpu(adit):
    *others, cpu = listed(adit)
    cards = {each["pci"] for each in others if each["pci"]}
    assert cpu["id"] == "cpu"
    assert [bool(each["pci"]) for each in others] == sorted(
        (bool(each["pci"]) for each in others), reverse=True
    )
    assert cpu["default"] == (not cards)
    assert sorted(each["pci"] for each in others if each["default"]) == sorted(cards)


def test_a_device_that_is_not_there(adit):
    assert "cuda:63" in adit.run("bench", "-d", "cuda:63").expect(Exit.NO_DEVICE).log
