"""A program in a real pseudo-terminal, and the screen that it draws."""

import os
import sys
import time
from pathlib import Path

import pexpect
import pyte

INSTALLED = str(Path(sys.executable).with_name("knn-tui"))


class Terminal:
    def __init__(self, *command, size=(80, 24), cwd=None, **env):
        self.screen = pyte.Screen(*size)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | env
        program, *arguments = map(str, command)
        self.child = pexpect.spawn(
            program, arguments, env=environment, dimensions=size[::-1], cwd=cwd
        )
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def send(self, keys):
        os.write(self.child.child_fd, keys if isinstance(keys, bytes) else keys.encode())

    def read(self, seconds):
        """Whatever arrives first within the time."""
        try:
            data = self.child.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return b""
        self.received += data
        self.stream.feed(data)
        return data

    def drain(self, quiet=0.3):
        return b"".join(iter(lambda: self.read(quiet), b""))

    def sees(self, text, seconds=90):
        deadline = time.monotonic() + seconds
        while text not in self.text:
            assert time.monotonic() < deadline, f"no {text!r} in\n{self.text}"
            self.read(0.05)
        return True

    def exit_code(self):
        try:
            self.drain(20)
        except pexpect.EOF:
            return self.child.wait()
        raise AssertionError(f"still running:\n{self.text}")
