"""Starts, kills, replaces and stops the engine on Windows, which has no signals for that."""

from dataclasses import replace

from clips import take, write
from nextcut.client.engine import Engine, status_of
from nextcut.client.launcher import ensure_engine
from nextcut.client.processes import engine_processes, is_running
from nextcut_proto.endpoint import live_endpoint, publish_endpoint
from waiting import eventually


def test_a_killed_engine_takes_its_workers_along_and_another_starts(fresh_nextcut, tmp_path):
    path = write(tmp_path / "a.mp4", take(1, 5))
    assert Engine().probe([path]).files
    engine, *workers = engine_processes()
    assert workers
    engine.kill()
    eventually(lambda: not any(map(is_running, [engine, *workers])))
    assert fresh_nextcut.json("engine", "status", code=1) == {"running": False}
    assert Engine().probe([path]).files


def test_an_upgrade_replaces_the_engine_and_quitting_ends_that(fresh_nextcut):
    old = ensure_engine()
    before = engine_processes()
    publish_endpoint(replace(old, version="0.0.1"))
    new = ensure_engine()
    assert new.token != old.token
    assert status_of(new).version == old.version
    eventually(lambda: not any(map(is_running, before)))

    after = engine_processes()
    assert "Stopped" in fresh_nextcut("quit").stdout
    assert after and not any(map(is_running, after))
    assert live_endpoint() is None
