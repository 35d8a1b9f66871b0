"""The practice node's verdicts, against those that real nodes gave."""

import dataclasses
import json
from pathlib import Path

import pytest

from node.block import Block, Header, Layout
from node.chains import CHAINS
from node.consensus import Context, judge, structure_faults, work_faults
from node.encoding import Reader, from_shown, shown
from node.groestl import groestl512
from node.proof import HASHES, Equihash
from node.zcash import block_commitments, read_zcash

RECORDED = Path(__file__).resolve().parents[1] / "recorded"
FIXTURES = RECORDED.parents[2] / "shared" / "fixtures"


def recordings(pattern, *keys):
    """One test case for each recorded file that has these members: our own, and any fixtures."""
    paths = [*sorted(RECORDED.glob(pattern)), *sorted(FIXTURES.glob(pattern))]
    files = {path: json.loads(path.read_text()) for path in paths}
    folders = {"myriad": "myriadcoin", "equihash": "zcash"}
    cases = [
        pytest.param(
            CHAINS[folders.get(path.parent.name, path.parent.name)],
            case,
            id="/".join(path.with_suffix("").parts[-3:]),
        )
        for path, case in files.items()
        if all(key in case for key in keys)
    ]
    if not FIXTURES.is_dir():
        cases.append(pytest.param(None, None, marks=pytest.mark.skip(f"no fixtures in {FIXTURES}")))
    return cases


def equihash_of(members):
    return Equihash(members["n"], members["k"], members["personalization"])


def proof_of(chain, case):
    if "pow" not in case:
        return None if chain.multi_algorithm else "scrypt"
    return equihash_of(case["pow"]) if "n" in case["pow"] else case["pow"]["algorithm"]


def context_of(chain, case):
    """What the recorded template demands."""
    template = case["template"]
    fees = {from_shown(tx.get("txid", tx["hash"])): tx["fee"] for tx in template["transactions"]}
    reward = template.get("coinbasevalue")
    if reward is None:
        reward = read_zcash(Reader(bytes.fromhex(template["coinbasetxn"]["data"]))).value
    roots = template.get("defaultroots", {})
    return Context(
        layout=chain.layout,
        height=template["height"],
        proof=proof_of(chain, case),
        bits=[int(template["bits"], 16)],
        min_time=template["mintime"],
        max_time=template["curtime"] + chain.future_seconds,
        subsidy=reward - sum(fees.values()),
        fees=fees,
        segwit=chain.segwit_rules[0] in template.get("rules", []),
        third_root=from_shown(
            roots.get("chainhistoryroot") or template.get("finalsaplingroothash", "")
        ),
        nu5=bool(roots) and not template["coinbasetxn"]["data"].startswith("04"),
        mweb=bytes.fromhex(template.get("mweb", "")),
    )


def decode(chain, case):
    layout = Layout.BITCOIN if case.get("submitblock_extra_params") else chain.layout
    return Block.decode(bytes.fromhex(case["block_hex"]), layout)


MINED = recordings("*/*.json", "template", "block_hex")


@pytest.mark.parametrize(("chain", "case"), MINED)
def test_accepts_what_a_real_node_accepted(chain, case):
    block = decode(chain, case)
    assert judge(block, context_of(chain, case)) is None
    assert shown(block.header.id) == case["block_hash"]


@pytest.mark.parametrize(("chain", "case"), MINED)
def test_refuses_a_good_block_in_the_wrong_place(chain, case):
    block, context = decode(chain, case), context_of(chain, case)

    def verdict(**changes):
        return judge(block, dataclasses.replace(context, **changes))

    assert verdict(height=context.height + 1) in ("bad-height", "bad-cb-height")
    assert verdict(subsidy=context.subsidy - 1) == "bad-cb-amount"
    assert verdict(bits=[block.header.bits - 1]) == "bad-diffbits"
    assert verdict(min_time=block.header.time + 1) == "time-too-old"
    assert verdict(max_time=block.header.time - 1) == "time-too-new"
    if block.header.solution:
        other = dataclasses.replace(context.proof, personalization="Elsewise")
        assert verdict(proof=other) == "invalid-solution"
    assert verdict(mweb=b"other") == "mweb-missing"
    assert verdict(exhausted_algorithm=block.header.version & 0xF00) == "algo-toomany"
    if any(each.witness for each in block.transactions):
        assert verdict(segwit=False) == "unexpected-witness"


@pytest.mark.parametrize(("chain", "case"), recordings("*/block-*.json", "pow"))
def test_public_blocks_are_sound_until_damaged(chain, case):
    raw = bytes.fromhex(case.get("block_hex") or case["header_hex"])
    header, proof = Header.read(Reader(raw), chain.layout), proof_of(chain, case)
    assert shown(header.id) == case["block_hash"]
    assert not list(work_faults(header, proof))
    for offset in (0, 68, 139, len(header.raw) - 1):
        damaged = bytearray(raw)
        damaged[offset] ^= 1
        assert "invalid-solution" in work_faults(
            Header.read(Reader(bytes(damaged)), chain.layout), proof
        )
    if "block_hex" in case:
        block = Block.decode(raw, chain.layout)
        assert not list(structure_faults(block))
        assert not block.tail
        for mine, recorded in zip(block.transactions, case.get("transactions", []), strict=False):
            assert shown(mine.proof_id) == recorded.get("authdigest", shown(mine.proof_id))


@pytest.mark.parametrize(("chain", "case"), recordings("zcash/zebra-template-*.json"))
def test_computes_zebras_digests(chain, case):
    offered, roots = case["template"]["coinbasetxn"], case["template"]["defaultroots"]
    coinbase = read_zcash(Reader(bytes.fromhex(offered["data"])))
    commitments = block_commitments(from_shown(roots["chainhistoryroot"]), [coinbase])
    assert shown(coinbase.id) == offered["hash"]
    assert shown(coinbase.proof_id) == offered["authdigest"]
    assert shown(commitments) == roots["blockcommitmentshash"]


@pytest.mark.parametrize(("chain", "case"), recordings("myriad/pow-vectors.json"))
def test_myriad_groestl_vectors(chain, case):
    for vector in case["vectors"]:
        header = bytes.fromhex(vector["header_hex"])
        assert groestl512(header).hex() == vector["groestl512"]
        assert shown(HASHES["groestl"](header)) == vector["pow_hash"]


@pytest.mark.parametrize(("chain", "case"), recordings("equihash/*.json", "cases"))
def test_equihash_vectors(chain, case):
    solves = equihash_of(case).solves
    for vector in case["cases"][:12]:
        header = bytes.fromhex(vector["equihash_input"])
        if "defect" in vector:
            assert not solves(header, bytes.fromhex(vector["solution"])), vector["defect"]
        else:
            assert all(solves(header, bytes.fromhex(each)) for each in vector["solutions"])


@pytest.mark.parametrize(("chain", "case"), recordings("*/info*.json"))
def test_addresses_and_genesis_blocks(chain, case):
    calls = [
        (each["request"], json.loads(each["body"])["result"])
        for each in case.get("replies") or case["cases"]
    ]
    name = next(reply["chain"] for call, reply in calls if call["method"] == "getblockchaininfo")
    network = chain.networks[name]
    for call, reply in calls:
        if call["method"] == "validateaddress":
            script = network.addresses.script(call["params"][0])
            assert (script and script.hex()) == (reply.get("scriptPubKey") or None), call
        if (call["method"], call["params"]) == ("getblockhash", [0]):
            assert reply == network.genesis


# The recorded rejections come without templates, so each is judged in the place of a block that
# the node took: named here, with the proof of work then in force.
REJECTIONS = {
    "Myriadcoin": ("accepted", None),
    "Litecoin Core": ("accepted", "scrypt"),
    "Bitcoin Gold": ("duplicate", Equihash(96, 5, "BgoldPoW")),
    "BitcoinZ": ("duplicate", Equihash(48, 5)),
    "Komodo": ("duplicate", Equihash(200, 9)),
}
# These were recorded in other places.
TESTNET = {"bits": [0x1F00FFFF], "min_time": 0, "segwit": False, "height": 1}
MWEB = {"min_time": 0, "height": 432, "mweb": b"absent"}
MOVED = {
    "bad-cb-height-small-as-data": TESTNET,
    "bad-cb-height-sign-byte": TESTNET | {"height": 128},
    "commitment-before-segwit": TESTNET,
    "algo-toomany": TESTNET | {"exhausted_algorithm": 0x400},
    "algo-toomany-again": TESTNET | {"exhausted_algorithm": 0x400},
    "mweb-marker-zero": MWEB,
    "mweb-marker-omitted": MWEB,
    "mweb-no-hogex": MWEB | {"height": 433},
    "wrong-personalization-fork-block": {"proof": Equihash(48, 5)},
}
# These verdicts come from the block tree, which test_server.py tries.
FROM_THE_TREE = ("duplicate", "stale", "unknown-parent", "bad-prevblk", "prev-blk-not-found")
# The real node notices something else first.
OTHER_WORDS = {
    ("Bitcoin Gold", "header-height-zero"): "bad-height",
    ("BitcoinZ", "time-too-new"): "time-too-new",
}


def place_of(chain, blocks):
    """The context of the recorded rejections, from the blocks that differ from a valid one."""
    name, proof = REJECTIONS[chain.title]
    # BitcoinZ took its block one height later, so use one with only a wrong solution.
    valid = blocks.get("corrupt-solution") or blocks[name]
    script = valid.coinbase.inputs[0].script
    # Only the sum of the fees is known, and that only if a block without them was recorded.
    late = blocks["time-too-old"]
    subsidy = late.coinbase.value - len(late.transactions[1:])
    fees = {each.id: 0 for each in valid.transactions[1:]}
    fees[valid.transactions[-1].id] = valid.coinbase.value - subsidy
    return Context(
        layout=chain.layout,
        height=script[0] - 0x50 if script[0] > 4 else Reader(script[1:]).number(script[0]),
        proof=proof,
        bits=[valid.header.bits],
        min_time=late.header.time + 1,
        max_time=valid.header.time + chain.future_seconds,
        subsidy=subsidy,
        fees=fees,
        segwit=chain.layout is not Layout.ZCASH,
        third_root=valid.header.third,
        funding=valid.coinbase.outputs[1:] if chain.funding_percent else [],
    )


@pytest.mark.parametrize(("chain", "case"), recordings("*/errors.json"))
def test_refuses_each_damaged_block_in_the_real_nodes_words(chain, case):
    blocks, replies = {}, {}
    for each in case["cases"]:
        name, call = each["name"], each.get("request") or {}
        if call.get("method") == "submitblock" and len(call["params"]) == 1:
            replies[name] = json.loads(each["body"])
            try:
                blocks[name] = Block.decode(bytes.fromhex(call["params"][0]), chain.layout)
            except ValueError:
                assert replies[name]["error"]["code"] == -22, name
    context = place_of(chain, blocks)
    assert judge(blocks["time-too-old"], dataclasses.replace(context, min_time=0)) is None

    for name, block in blocks.items():
        verdict = judge(block, dataclasses.replace(context, **MOVED.get(name, {})))
        if replies[name]["error"]:
            assert verdict, name
        elif name == "accepted":
            assert verdict is None
        elif not name.startswith(FROM_THE_TREE) and not name.endswith("-accepted"):
            assert verdict, name
            expected = OTHER_WORDS.get((chain.title, name), replies[name]["result"])
            assert chain.reasons.get(verdict, verdict) == expected, name
