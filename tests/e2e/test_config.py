"""The configuration file, the command line and bash completion, as a user meets them."""

import json
import subprocess

import pytest

from harness import ROOT, Exit

PASSWORD = "a;b#c=d:e"


def configure(adit, text):
    path = adit.home / ".config" / "adit" / "adit.conf"
    path.parent.mkdir(parents=True)
    path.write_bytes(text.encode())
    return path


def test_a_file_from_a_windows_editor_mines(adit, start_node):
    node = start_node(credentials=f"me:{PASSWORD}")
    lines = ["\ufeffURL = " + node.url, "  User: me ", f"\tpass = {PASSWORD}"]
    configure(adit, "\r\n".join([*lines, 'Coinbase_Sig = "rig #7" ; its name']))
    [block] = adit.run("generate", 1).expect().lines
    assert b"rig #7".hex() in node.rpc("getblock", block, 0)


def test_the_command_line_overrides_the_file(adit, start_node):
    filed, typed = start_node(credentials="me:old"), start_node()
    configure(adit, f"url = {filed.url}\nuser = me\npass = old\n")
    assert adit.run("generate", 1, *typed.args).expect().lines == typed.rpc.ids_above(0)
    assert not filed.calls


def test_an_unknown_key_stops_adit_before_any_call(adit, start_node):
    node = start_node()
    path = configure(adit, f"# rig\ncoinbase-adr = {node.address}\n")
    log = adit.run("generate", 1, *node.args).expect(Exit.USAGE).log
    assert f'{path}:2: unknown key "coinbase-adr"' in log
    assert not node.calls


@pytest.mark.parametrize(
    ("words", "cause"), [(["--colour"], "--colour"), (["generate"], "number"), ([], "adit.conf:1")]
)
def test_wrong_usage_is_json_if_that_was_asked_for(adit, words, cause):
    configure(adit, "nonsense\n")
    [line] = adit.run(*words, "--json").expect(Exit.USAGE).log.splitlines()
    assert cause in json.loads(line)["message"]


def test_help_works_beside_a_broken_file(adit):
    configure(adit, "nonsense\n")
    assert "--coinbase-addr" in adit.run("--help").expect().out


def test_the_example_can_be_used_as_it_is(adit, start_node):
    node = start_node()
    result = adit.run("generate", 1, *node.args, "-c", ROOT / "conf" / "adit.conf.example")
    assert result.expect().lines == node.rpc.ids_above(0)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["gen"], ["generate"]),
        (["--coinbase-"], ["--coinbase-addr", "--coinbase-sig"]),
        (["bench", "-a", "equihash1"], ["equihash144_5", "equihash192_7"]),
        (["--chain", "=", "myr"], ["myriadcoin"]),
        (["--datadir", "a"], ["a folder"]),
        (["--cookie", "a fi"], ["a file"]),
        (["--pass", ""], []),
    ],
)
def test_completion(tmp_path, words, expected):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "a file").touch()
    script = """source "$0"; COMP_WORDS=(adit "$@"); COMP_CWORD=$#; COMP_LINE="adit $*"
        _adit; for word in "${COMPREPLY[@]}"; do echo "$word"; done"""
    command = ["bash", "-c", script, ROOT / "conf" / "adit.bash", *words]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() == expected
