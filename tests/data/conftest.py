import functools
import http.server
import threading

import pytest


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        self.server.requests.append(self.path)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server that stands in for every publisher, with an empty cache.

    Put files in ``mirror.folder``; ``mirror.requests`` lists the paths asked for.
    """
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.cache, server.requests = folder, tmp_path / "cache", []
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        monkeypatch.setenv("DNFLIB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DNFLIB_CACHE", str(server.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DNFLIB_DATA", raising=False)
        yield server
        server.shutdown()
        thread.join()
