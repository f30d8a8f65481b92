"""Tests that a model's download goes on where it broke off, with a hub of its own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from nextcut_engine.encoders import hub
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import CancelledError, ModelUnavailableError

pytestmark = pytest.mark.slow

WEIGHTS = bytes(range(256)) * 400
MODEL = hub.HubModel("test model", "someone/model", "a" * 40, ("model.safetensors",), 1)
CHUNK = 1000


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self, first=0):
        self.send_response(206 if first else 200)
        self.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
        self.send_header("X-Repo-Commit", MODEL.revision)
        self.send_header("Content-Length", len(WEIGHTS) - first)
        if first:
            self.send_header("Content-Range", f"bytes {first}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}")
        self.end_headers()

    def do_GET(self):
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(first)
        self.do_HEAD(first)
        self.wfile.write(WEIGHTS[first:])


@pytest.fixture
def starts(tmp_path, monkeypatch):
    """Lists the byte at which each download was asked to start."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.starts, address = [], f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", CHUNK)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.starts
        server.shutdown()


def cancel_halfway(monkeypatch):
    def progress(task, stage, fraction=0, *_):
        if fraction * 1e6 > len(WEIGHTS) / 2:
            task.cancel()
        task.check()

    with monkeypatch.context() as patch, pytest.raises(CancelledError):
        patch.setattr(Task, "progress", progress)
        MODEL.fetch(Task())
    assert MODEL.local_folder() is None


def test_only_the_rest_is_fetched(starts, monkeypatch):
    cancel_halfway(monkeypatch)
    assert (MODEL.fetch(Task()) / "model.safetensors").read_bytes() == WEIGHTS
    assert starts == [0, pytest.approx(len(WEIGHTS) / 2, abs=CHUNK)]
    assert not huggingface_hub.scan_cache_dir().warnings


def test_without_links_the_weights_are_stored_once(starts, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.file_download.are_symlinks_supported", lambda _: False)
    MODEL.fetch(Task())
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.name for path in files if path.read_bytes() == WEIGHTS] == ["model.safetensors"]
    removal = huggingface_hub.scan_cache_dir().delete_revisions(MODEL.revision)
    assert removal.expected_freed_size == len(WEIGHTS)


def test_a_damaged_part_is_thrown_away(starts, monkeypatch, tmp_path):
    cancel_halfway(monkeypatch)
    (part,) = tmp_path.rglob("*.part")
    part.write_bytes(b"damaged")
    with pytest.raises(ModelUnavailableError, match="try again"):
        MODEL.fetch(Task())
    assert (MODEL.fetch(Task()) / "model.safetensors").read_bytes() == WEIGHTS
