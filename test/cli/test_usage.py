"""The command line itself: help, wrong usage, and what reaches a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest
from conftest import BINARY, ROOT
from graphs import Graph


def commands(cli):
    return re.findall(r"^  ([a-z]+) ", cli("--help").stdout.partition("Commands:")[2], re.MULTILINE)


def test_each_command_has_help_with_an_example(cli):
    assert {"run", "bench", "info"} <= set(commands(cli))
    for command in commands(cli):
        assert f"Example:\n  rewrite {command}" in cli(command, "--help").stdout


def test_the_manual_has_each_command_and_option(cli):
    manual = (ROOT / "docs" / "commands.md").read_text()
    for command in commands(cli):
        assert f"rewrite {command}" in manual
    for command in [[], ["run"], ["bench"], ["info"]]:
        for option in re.findall(r"^  (--[a-z-]+)", cli(*command, "--help").stdout, re.MULTILINE):
            assert re.search(f"`{option}[ `]", manual), option


def test_version(cli):
    assert re.fullmatch(r"rewrite \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "rewrite takes IN OUT, but was given 0 arguments"),
        ("info a b", "info takes MODEL, but was given 2 arguments"),
        ("--frobnicate a b", "there is no option '--frobnicate'"),
        ("-z a b", "there is no option '-z'"),
        ("a b --rules", "--rules needs a value"),
        ("a b --json=yes", "--json takes no value"),
        ("a b --target=onnx", "--target takes tensorflow|stock|runtime|ready, not 'onnx'"),
        ("a b --threads=2", "rewrite does not take --threads"),
        ("a b --set=x", "--set takes x=VALUE, not 'x'"),
        ("a b --outputs=,", "--outputs takes x,y, not ','"),
        ("run a --input=x.npy", "--input takes NAME=FILE.npy, not 'x.npy'"),
        ("run a --threads=0", "--threads takes a whole number from 1 to 256, not '0'"),
        ("run a --threads=2x", "not '2x'"),
    ],
)
def test_wrong_usage_exits_with_2(cli, arguments, message):
    assert message in cli.error(*arguments.split(), status=2)


def test_control_characters_are_escaped(cli):
    g = Graph()
    g.op("Wipe\x1b[2J\x9b", g.placeholder("x"), name="y")
    done = subprocess.run([BINARY, "info", g.save(cli.folder / "g.pbtxt")], capture_output=True, text=True, check=False)
    assert r"Wipe\u001b[2J\u009b" in done.stdout + done.stderr


@pytest.fixture
def terminal():
    """Our end of a pseudo-terminal, and the program's."""
    try:
        ends = pty.openpty()
    except OSError:
        pytest.skip("this system has no pseudo-terminals")
    yield ends
    for end in ends:
        os.close(end)


def test_a_terminal_is_shown_the_progress_of_long_work(terminal):
    ours, theirs = terminal
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen([BINARY, "info", "-"], stdin=subprocess.PIPE, stderr=theirs, env=env):
        assert select.select([ours], [], [], 60)[0]
        assert os.read(ours, 4096).startswith(b"\rreading... 1 s")


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_only_a_terminal_gets_colour(cli, terminal, no_color, has_colour):
    assert "\x1b" not in cli.error("info", "absent.pb")
    ours, theirs = terminal
    cli("info", "absent.pb", status=1, capture_output=False, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(ours, 4096)) == has_colour


def test_a_full_disk_is_a_failure(cli):
    with open("/dev/full", "w") as full:
        cli("--help", status=1, capture_output=False, stdout=full, stderr=subprocess.PIPE)


@pytest.mark.parametrize(
    ("words", "offered"), [("be", "bench"), ("bench --prof", "--profile"), ("--target s", "stock")]
)
def test_bash_completion(words, offered):
    script = f"""source {ROOT}/share/completion.bash
        COMP_WORDS=(rewrite {words}); COMP_CWORD={len(words.split())}
        _rewrite {BINARY} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]
