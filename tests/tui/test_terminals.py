"""The installed command, in real terminals."""

import getpass
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

if sys.platform == "win32":
    pytest.skip("needs pseudo-terminals", allow_module_level=True)

from terminal import INSTALLED, Terminal

LEAVE_SCREEN, SHOW_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"
DEAF = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
os.execv(sys.argv[1], sys.argv[1:])
"""


def restored(terminal):
    ending = terminal.received[-400:]
    return (
        LEAVE_SCREEN in ending and SHOW_CURSOR in ending and b"Traceback" not in terminal.received
    )


def test_the_book_from_start_to_end(book):
    with Terminal(INSTALLED, book, "--metric", "euclidean", "-k", 3) as terminal:
        terminal.sees("1 of 946")
        terminal.send("G")
        terminal.sees("errors 12 / 946")
        terminal.send("q")
        assert terminal.exit_code() == 0 and restored(terminal)


def test_a_step_is_small_and_an_idle_app_is_silent(tmp_path):
    with Terminal(INSTALLED, cwd=tmp_path, COLORTERM="truecolor") as terminal:
        terminal.sees("errors 0 / 1 ")
        terminal.drain()
        terminal.send("\x1b[C")
        before = len(terminal.received)
        terminal.sees("2 of 1000"), terminal.drain()
        assert len(terminal.received) - before < 12_000
        assert terminal.read(1) == b""


@pytest.mark.parametrize(
    "env, forbidden",
    [
        ({"TERM": "xterm"}, rb"[34]8;[25];"),
        ({"TERM": "xterm-256color"}, rb"[34]8;2;"),
        ({"NO_COLOR": "1"}, rb"\x1b\[(\d+;)*([349][0-8]|10\d)[;m]"),
        ({"LC_ALL": "C"}, rb"[\x80-\xff]"),
    ],
    ids=["16 colours", "256 colours", "no colour", "ASCII"],
)
def test_limited_terminals(env, forbidden):
    with Terminal(INSTALLED, **env) as terminal:
        terminal.sees("errors 0 / 1 ")
        for keys, text in (("e", ", labelled"), ("7", "RMSE"), ("m", "rank alike")):
            terminal.send(keys)
            terminal.sees(text)
        assert not re.search(forbidden, terminal.received)


def test_a_byte_of_latin_1_is_ignored():
    with Terminal(INSTALLED) as terminal:
        terminal.sees("1 of 1000")
        terminal.send(b"\xe9G")
        assert terminal.sees("1000 of 1000")


def test_bad_data_ends_the_app_with_one_line(tmp_path):
    (tmp_path / "7_1.txt").write_text("0110\n011\n0110\n0110\n")
    with Terminal(INSTALLED, tmp_path) as terminal:
        assert terminal.exit_code() == 1
        assert b"7_1.txt: line 2 has 3 pixels" in terminal.received.rpartition(LEAVE_SCREEN)[2]


@pytest.fixture(scope="module")
def slow_data(tmp_path_factory):
    """A search of a minute or so."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("slow") / "noise.npz"
    np.savez(
        path,
        images=random.integers(0, 256, (150_000, 20, 20), np.uint8),
        labels=random.integers(0, 9, 150_000),
    )
    return path


def searching_with_an_edit(terminal):
    terminal.sees("searching")
    terminal.send("x")
    terminal.sees("saved: exclude")
    terminal.send("l")
    terminal.sees("searching")


def ends(pid):
    deadline = time.monotonic() + 15
    while state := subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False
    ).stdout:
        if state.strip().startswith(b"Z"):
            break
        assert time.monotonic() < deadline, "the process lives on"
        time.sleep(0.05)
    return True


@pytest.mark.parametrize("how", ["ctrl+c", "sigterm", "hang-up", "hang-up without a signal"])
def test_stopping_during_a_search(how, slow_data, tmp_path):
    command = [INSTALLED, slow_data, "--metric", "euclidean", "--edits", tmp_path / "edits.json"]
    if "without" in how:  # it sees only the end of its input
        command = [
            sys.executable,
            "-c",
            DEAF,
            *command,
        ]
    with Terminal(*command) as terminal:
        searching_with_an_edit(terminal)
        if how.startswith("hang-up"):
            with Path(os.devnull).open() as nothing:
                os.dup2(nothing.fileno(), terminal.child.child_fd)
            assert ends(terminal.child.pid)
        else:
            terminal.send("\x03") if how == "ctrl+c" else terminal.child.kill(signal.SIGTERM)
            assert terminal.exit_code() == 0 and restored(terminal)
    assert '"exclude": true' in (tmp_path / "edits.json").read_text()


def test_a_command_shows_progress_and_stops_on_ctrl_c(slow_data):
    with Terminal(INSTALLED, "evaluate", slow_data, "--metric", "euclidean") as terminal:
        terminal.sees("searching [")
        terminal.send("\x03")
        assert terminal.exit_code() == 130 and b"Traceback" not in terminal.received


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_in_tmux(tmp_path_factory):
    tmux = ["tmux", "-u", "-f", os.devnull, "-S", str(tmp_path_factory.mktemp("t") / "s")]
    with Terminal(
        *tmux, "new", f"{INSTALLED} --theme ansi-light", size=(80, 25), TMUX=""
    ) as terminal:
        try:
            terminal.sees("errors 0 / 1 ")
            terminal.send("G")
            assert terminal.sees("1000 of 1000")
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


@pytest.fixture
def ssh(tmp_path):
    """The start of a command that logs in to an sshd of our own, on loopback."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not sshd or not shutil.which("ssh"):
        pytest.skip("OpenSSH's server is not installed")
    if os.geteuid() == 0 and sys.platform == "linux" and not Path("/run/sshd").exists():
        pytest.skip("sshd needs /run/sshd to run as root")
    for name in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": tmp_path / "host",
        "AuthorizedKeysFile": tmp_path / "user.pub",
        "StrictModes": "no",
        "PasswordAuthentication": "no",
        "PidFile": "none",
    }
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    command = [sshd, "-D", "-e", "-f", os.devnull, *(f"-o{k}={v}" for k, v in settings.items())]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in server.stderr.readline()
            client = ["ssh", "-t", "-F", os.devnull, "-p", port, "-i", tmp_path / "user"]
            yield [
                *client,
                f"-oUserKnownHostsFile={tmp_path / 'known'}",
                f"{getpass.getuser()}@127.0.0.1",
            ]
        finally:
            server.terminate()


def test_over_ssh_until_the_connection_drops(ssh, slow_data, tmp_path):
    command = shlex.join(
        map(
            str, [INSTALLED, slow_data, "--metric", "euclidean", "--edits", tmp_path / "edits.json"]
        )
    )
    with Terminal(*ssh, f"echo $$ > {tmp_path}/pid; exec {command}") as terminal:
        searching_with_an_edit(terminal)
        terminal.sees("predicted")
        terminal.child.kill(signal.SIGKILL)
        assert ends(int((tmp_path / "pid").read_text()))
    assert '"exclude": true' in (tmp_path / "edits.json").read_text()


def test_keys_in_one_burst_reach_the_right_places_even_while_loading(tmp_path):
    with Terminal(INSTALLED, "--edits", tmp_path / "edits.json") as terminal:
        terminal.sees("Browse")
        terminal.send("/25\rrx7\r\rlllmg\r++")
        terminal.sees("28 of 1000"), terminal.sees("1 edit · k 5 · euclidean")
    assert '"relabel": "x7"' in (tmp_path / "edits.json").read_text()


def test_with_stderr_redirected_the_screen_is_still_drawn(tmp_path):
    with Terminal("sh", "-c", f"exec {INSTALLED} 2> {tmp_path}/log") as terminal:
        terminal.sees("errors 0 / 1 ")
        terminal.send("q")
        assert terminal.exit_code() == 0 and restored(terminal)
    assert not (tmp_path / "log").read_bytes()
