"""Tests starting, calling and stopping the real engine, in a process of its own."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from clips import take, write
from nextcut.cli.quit import quit_all
from nextcut.client import processes
from nextcut.client.engine import Engine, status_of
from nextcut.client.launcher import ensure_engine, open_channel
from nextcut_engine.encoders import gpu_worker
from nextcut_engine.jobs.diagnose import device_finding
from nextcut_engine.runtime.task import Task
from nextcut_proto import engine_pb2, engine_pb2_grpc
from nextcut_proto.endpoint import live_endpoint, publish_endpoint
from nextcut_proto.errors import EngineUnavailableError, MissingFileError
from requirements import posix_only
from waiting import eventually


def code_of(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code()


def test_status_starts_nothing_and_stop_ends_it(fresh_nextcut):
    assert fresh_nextcut.json("engine", "status", code=1) == {"running": False}
    pid = ensure_engine().pid
    assert fresh_nextcut.json("engine", "status")["pid"] == pid
    assert "Stopped" in fresh_nextcut("engine", "stop").stdout
    assert live_endpoint() is None


def test_quit_returns_only_once_the_engines_processes_have_ended(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as engine:
        monkeypatch.setattr(processes, "live_endpoint", lambda: engine)
        # It ends only if it is waited for.
        clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: engine.kill())
        monkeypatch.setattr(processes, "time", clock)
        process = processes.engine_processes()[0]
        quit_all()
        has_ended = not processes.is_running(process)
        engine.kill()
    assert has_ended


def test_commands_started_together_share_one_engine(fresh_nextcut):
    script = "from nextcut.client.launcher import ensure_engine; print(ensure_engine().pid)"
    racers = [subprocess.Popen([sys.executable, "-c", script], stdout=-1) for _ in range(4)]
    assert {int(racer.communicate()[0]) for racer in racers} == {live_endpoint().pid}
    assert (fresh_nextcut.home / "run" / "engine.log").read_text().count("serves at") == 1


def test_an_idle_engine_leaves_and_the_next_command_brings_one(fresh_nextcut, monkeypatch):
    # On a loaded computer, the engine may come and go before the command has seen it.
    with monkeypatch.context() as patch, suppress(EngineUnavailableError):
        patch.setenv("NEXTCUT_IDLE_SECONDS", "1")
        ensure_engine()
    eventually(lambda: "Engine stopped" in (fresh_nextcut.home / "run/engine.log").read_text())
    assert Engine().probe([]).files == ()


@posix_only
def test_an_engine_whose_home_is_deleted_leaves_the_next_one_alone(fresh_nextcut):
    server = fresh_nextcut.start("engine", "serve")
    eventually(live_endpoint)
    shutil.rmtree(fresh_nextcut.home)
    new = ensure_engine()
    server.communicate(timeout=60)
    assert live_endpoint() == new


def test_a_relative_home_works(fresh_nextcut):
    home = fresh_nextcut.home
    fresh_nextcut("shots", "gone.mp4", code=1, cwd=home.parent, NEXTCUT_HOME=home.name)
    assert live_endpoint() is not None


def test_an_engine_of_another_version_is_replaced(fresh_nextcut):
    old = ensure_engine()
    publish_endpoint(replace(old, version="0.0.1"))
    new = ensure_engine()
    assert new.pid != old.pid
    assert status_of(new).version == old.version
    log = fresh_nextcut.home / "run" / "engine.log"
    eventually(lambda: "Engine stopped" in log.read_text())


@posix_only
@pytest.mark.parametrize("harm", ["SIGKILL", "SIGSTOP"])
def test_a_dead_or_hung_engine_is_no_obstacle(fresh_nextcut, harm):
    old = ensure_engine()
    os.kill(old.pid, getattr(signal, harm))
    if harm == "SIGSTOP":
        fresh_nextcut("engine", "stop")
    eventually(lambda: live_endpoint() is None)
    assert Engine().probe([]).files == ()
    assert live_endpoint().pid != old.pid


@posix_only
def test_serve_runs_in_the_foreground_and_alone(fresh_nextcut):
    server = fresh_nextcut.start("engine", "serve")
    assert eventually(live_endpoint).pid == server.pid == ensure_engine().pid
    assert "already running" in fresh_nextcut("engine", "serve", code=1).stderr
    server.send_signal(signal.SIGINT)
    server.communicate(timeout=60)
    assert server.returncode == 0


def test_only_the_holder_of_the_token_is_served(fresh_nextcut, no_converted_models):
    endpoint = ensure_engine()
    assert endpoint.address.startswith("127.0.0.1:")
    with open_channel(endpoint) as channel:
        stub, health = engine_pb2_grpc.EngineStub(channel), health_pb2_grpc.HealthStub(channel)
        for metadata in ((), replace(endpoint, token="wrong").metadata):
            calls = (
                lambda m=metadata: list(stub.Probe(engine_pb2.FilesRequest(), metadata=m)),
                lambda m=metadata: stub.Stop(engine_pb2.StopRequest(), metadata=m),
                lambda m=metadata: health.Check(health_pb2.HealthCheckRequest(), metadata=m),
            )
            assert {code_of(call) for call in calls} == {grpc.StatusCode.UNAUTHENTICATED}
    if os.name == "posix":
        for private in ("run", "run/endpoint.json", "cache"):
            assert stat.S_IMODE((fresh_nextcut.home / private).stat().st_mode) & 0o077 == 0


@pytest.fixture
def warm_engine(nextcut, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))


def test_health_and_reflection_are_standard(warm_engine):
    endpoint = ensure_engine()
    with open_channel(endpoint) as channel:
        check = health_pb2.HealthCheckRequest(service="nextcut.v1.Engine")
        reply = health_pb2_grpc.HealthStub(channel).Check(check, metadata=endpoint.metadata)
        ask = iter([reflection_pb2.ServerReflectionRequest(list_services="")])
        stub = reflection_pb2_grpc.ServerReflectionStub(channel)
        (listing,) = stub.ServerReflectionInfo(ask, metadata=endpoint.metadata)
    assert reply.status == health_pb2.HealthCheckResponse.SERVING
    assert "nextcut.v1.Engine" in [s.name for s in listing.list_services_response.service]


def test_errors_arrive_as_status_codes(warm_engine, tmp_path):
    endpoint = ensure_engine()
    with open_channel(endpoint) as channel:
        stub, metadata = engine_pb2_grpc.EngineStub(channel), endpoint.metadata
        relative = stub.FindShots(engine_pb2.ShotsRequest(path="a.mp4"), metadata=metadata)
        malformed = stub.SuggestNext(engine_pb2.NextRequest(), metadata=metadata)
        for call in (relative, malformed):
            assert code_of(lambda call=call: list(call)) == grpc.StatusCode.INVALID_ARGUMENT
    with pytest.raises(MissingFileError, match=r"gone\.mp4"):
        Engine().find_shots(tmp_path / "gone.mp4")


def test_progress_streams_and_cancelling_stops_the_work(fresh_nextcut, tmp_path):
    path = write(tmp_path / "long.mp4", take(1, 100) * 30)
    endpoint = ensure_engine()
    with open_channel(endpoint) as channel:
        request = engine_pb2.ShotsRequest(path=str(path))
        call = engine_pb2_grpc.EngineStub(channel).FindShots(request, metadata=endpoint.metadata)
        assert next(e.progress for e in call if e.progress.fraction).fraction < 1
        call.cancel()
    eventually(lambda: status_of(endpoint).running_jobs == 0)
    assert 0 < status_of(endpoint).frames_analysed < 3000


def test_a_model_that_cannot_be_fetched_is_named(fresh_nextcut, tmp_path):
    path = write(tmp_path / "a.mp4", take(1, 5))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    message = fresh_nextcut("index", path, code=1, **offline).stderr.splitlines()[-1]
    assert "timm/resnet50.a1_in1k" in message
    assert "Check the connection" in message
    assert "doctor --download" in message
    assert "timm/resnet50" in fresh_nextcut("doctor", "--download", code=1, **offline).stdout


def test_doctor_reports_on_a_working_installation(nextcut):
    report = json.loads(nextcut("doctor", "--json").stdout)
    assert report["ok"]
    subjects = {finding["subject"] for finding in report["findings"]}
    assert {"Engine", "Device", "Title model", "Cache"} <= subjects


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for nvidia-smi with a shell script")
def test_doctor_reports_a_gpu_that_torch_does_not_use(tmp_path, monkeypatch):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho GeForce RTX 4060\n")
    tool.chmod(0o755)
    monkeypatch.setattr(gpu_worker, "listed_gpu", lambda: None)
    monkeypatch.setenv("PATH", str(tmp_path))
    finding = device_finding(Task())
    assert "GeForce RTX 4060 is present and unused" in finding.detail
    assert "installer again" in finding.remedy
