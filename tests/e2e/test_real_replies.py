"""The practice node answers a miner as the real nodes were recorded to, and they still do."""

import pytest

from conversation import Conversation, gist
from node.chains import CHAINS
from real_nodes import BITCOINZ, GEMLINK, KOMODO, LITECOIN, MYRIADCOIN, YCASH, ZCLASSIC, ZEBRA, ZERO
from recordings import record, recorded

NODES = [LITECOIN, MYRIADCOIN, BITCOINZ, YCASH, ZCLASSIC, ZERO, GEMLINK, KOMODO, ZEBRA]


@pytest.mark.parametrize("software", NODES, ids=str)
def test_real_node(start_real, software):
    replies = Conversation(start_real(software).rpc, CHAINS[software.chain]).replies
    record(f"{software.chain}/replies", replies)
    assert gist(replies) == gist(recorded(f"{software.chain}/replies"))


@pytest.mark.parametrize("chain", [software.chain for software in NODES])
def test_practice_node(start_node, chain):
    replies = Conversation(start_node(chain, height=0).rpc, CHAINS[chain]).replies
    assert gist(replies) == gist(recorded(f"{chain}/replies"))
