"""Named sets, against a server on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sample_data import write_pair, zipped

from knn_tui.core.progress import Cancelled, watched
from knn_tui.files import downloads


@pytest.fixture
def server(tmp_path, monkeypatch):
    content = zipped(write_pair(tmp_path / "pair", 2, 1), tmp_path / "digits.zip").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(self.server.change(content))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.change = 0, bytes
        served.url = f"http://127.0.0.1:{served.server_port}/digits.zip"
        download = downloads.Download("digits.zip", served.url, hashlib.sha256(content).hexdigest())
        monkeypatch.setitem(downloads.NAMED, "book", download)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_downloads_once(server, knn, private_home):
    for _ in range(2):
        assert knn("evaluate", "book", "--format", "json").json["total"] == 10
    assert (server.requests, files_in(private_home)) == (1, ["digits.zip"])


@pytest.mark.parametrize("change", [lambda content: content[:500], lambda content: content[::-1]])
def test_a_broken_download_leaves_nothing(change, server, knn, private_home):
    server.change = change
    assert knn("evaluate", "book").refused("cannot download book", server.url)
    assert files_in(private_home) == []


def test_a_cancelled_download_leaves_nothing(server, private_home):
    def cancel(stage, done, total):
        assert stage == "downloading book" and 0 < done <= total
        raise Cancelled

    with watched(cancel), pytest.raises(Cancelled):
        downloads.fetch("book")
    assert files_in(private_home) == []


def test_a_bad_proxy_is_not_a_wrong_checksum(server, knn, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("http_proxy", "http://")  # refused before anything is connected to
    ran = knn("evaluate", "book")
    assert ran.refused("cannot download book", "Proxy") and "checksum" not in ran.err


def test_offline_it_says_what_to_fetch(server, knn):
    server.shutdown()
    server.server_close()
    assert knn("evaluate", "book").refused(f"fetch {server.url}", "knn-tui digits.zip")
