"""Tests the client of a remote engine against a stand-in for that engine on loopback."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version

import grpc
import pytest

from nextcut.client import remote
from nextcut.client.engine import Engine
from nextcut_proto import engine_pb2, engine_pb2_grpc
from nextcut_proto.errors import BadRequestError, EngineUnavailableError


class Service(engine_pb2_grpc.EngineServicer):
    """Has a job that never ends. Once that has begun, the network is down."""

    def __init__(self):
        self.version, self.has_job = f"{version('nextcut')}+other.torch", threading.Event()

    def GetStatus(self, request, context):
        return engine_pb2.Status(version=self.version)

    def Diagnose(self, request, context):
        context.add_callback((ended := threading.Event()).set)
        self.has_job.set()
        ended.wait()
        yield from ()


def relay(source, target, is_down):
    with suppress(OSError), source, target:
        while data := source.recv(1 << 16):
            if not is_down.is_set():
                target.sendall(data)


@pytest.fixture
def service():
    return Service()


@pytest.fixture
def engine(service, tmp_path):
    server = grpc.server(ThreadPoolExecutor(2))
    engine_pb2_grpc.add_EngineServicer_to_server(service, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()

    def accept():
        with suppress(OSError):
            while True:
                ends = network.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in (ends, ends[::-1]):
                    arguments = *pair, service.has_job
                    threading.Thread(target=relay, args=arguments, daemon=True).start()

    (token := tmp_path / "token").write_text("x" * 20)
    with socket.create_server(("127.0.0.1", 0)) as network:
        threading.Thread(target=accept, daemon=True).start()
        yield Engine(remote=remote.RemoteEngine(f"127.0.0.1:{network.getsockname()[1]}", token))
    server.stop(0)


def test_another_release_is_refused_before_any_job(engine, service):
    service.version = "99.0+abc"
    with pytest.raises(BadRequestError, match=r"runs nextcut 99\.0, and this computer has"):
        engine.diagnose(False)
    assert not service.has_job.is_set()


@pytest.mark.slow
def test_a_job_fails_when_the_network_goes_silent(engine, service, monkeypatch):
    engine._remote.check_release(lambda: service.version)
    monkeypatch.setattr(remote, "KEEPALIVE_MILLISECONDS", 2000)
    with pytest.raises(EngineUnavailableError, match="cannot be reached"):
        engine.diagnose(False)
