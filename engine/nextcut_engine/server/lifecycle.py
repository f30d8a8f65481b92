"""Starts the gRPC server, frees unused memory while it runs, and shuts it down."""

import logging
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import grpc
from filelock import Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from nextcut_engine.analysis.fingerprint import PathAllowlist
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.lazy import unload_idle_models
from nextcut_engine.encoders.model_worker import free_model_worker
from nextcut_engine.media.isolated import DECODERS
from nextcut_engine.runtime.parallel import MAX_THREADS
from nextcut_engine.server.auth import TokenInterceptor
from nextcut_engine.server.remote import RemoteConfig
from nextcut_engine.server.service import EngineService
from nextcut_proto import engine_pb2, engine_pb2_grpc
from nextcut_proto.atomic import remove_abandoned
from nextcut_proto.endpoint import (
    KEEPALIVE_MILLISECONDS,
    MESSAGE_SIZE_OPTIONS,
    Endpoint,
    endpoint_file,
    engine_lock,
    publish_endpoint,
    remove_endpoint,
)
from nextcut_proto.errors import EngineUnavailableError
from nextcut_proto.home import cache_folder, run_folder
from nextcut_proto.version import build_version, record_version

_log = logging.getLogger(__name__)
_SERVICE_NAME = engine_pb2.DESCRIPTOR.services_by_name["Engine"].full_name
_MAX_DRAIN_SECONDS = 24 * 3600
_MODEL_IDLE_SECONDS, _DECODER_IDLE_SECONDS = 600, 5


def serve(idle_seconds: float | None) -> None:
    """Runs the user's local engine until it is told to stop, or has been idle for `idle_seconds`.

    A file lock allows one such engine for each user. It listens on a free loopback port, and
    publishes its address and token in the endpoint file. With None, it never stops for being idle.
    """
    service = EngineService(AnalysisStore.for_user())
    token = secrets.token_urlsafe(32)
    server = _create_server(service, token)
    _stop_on_signals(service)
    try:
        # A client holds the lock for an instant to test for a running engine, so wait a little.
        lock = engine_lock().acquire(timeout=1)
    except Timeout:
        raise EngineUnavailableError(
            "An engine is already running. Stop it first, with `nextcut engine stop`."
        ) from None
    with lock:
        remove_endpoint()
        remove_abandoned(cache_folder())
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        record_version()
        publish_endpoint(Endpoint(address, token, os.getpid(), build_version()))
        _log.info("Engine %s serves at %s; token in %s", build_version(), address, run_folder())
        if _wait_for_shutdown(
            service, idle_seconds, partial(_is_published, endpoint_file(), token)
        ):
            remove_endpoint()
        stopped = _stop(server, service)
    stopped.wait()
    _log.info("Engine stopped")


def serve_remote(config: RemoteConfig, idle_seconds: float | None) -> None:
    """Runs an engine at the configured address, for clients that are given its token.

    It takes no lock and publishes no endpoint, so this machine's own commands are unaffected.
    """
    service = EngineService(AnalysisStore.for_user(PathAllowlist(config.media_folders)))
    server = _create_server(service, config.token)
    _stop_on_signals(service)
    port = config.bind(server)
    server.start()
    _log.info("Engine %s serves at %s:%d", build_version(), config.address.rpartition(":")[0], port)
    _wait_for_shutdown(service, idle_seconds, lambda: True)
    _stop(server, service).wait()


def _stop_on_signals(service: EngineService) -> None:
    stop_signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        stop_signals.append(signal.SIGBREAK)
    for number in stop_signals:
        signal.signal(number, lambda *_: service.stop_requested.set())


def _stop(server: grpc.Server, service: EngineService) -> threading.Event:
    """Stops the server, cancelling or finishing its jobs. The event is set once it has stopped."""
    if not service.finish_jobs:
        service.scheduler.cancel_all()
    return server.stop(_MAX_DRAIN_SECONDS if service.finish_jobs else 2)


def _is_published(published: Path, token: str) -> bool:
    try:
        return token in published.read_text()
    except OSError:
        return False


def _wait_for_shutdown(
    service: EngineService, idle_seconds: float | None, is_published: Callable[[], bool]
) -> bool:
    """Blocks until the engine should stop, and meanwhile frees idle models and workers.

    Returns False if the endpoint file no longer names this engine, as when nextcut's home folder
    was deleted. The file may then belong to another engine, and must be left alone.
    """
    while not service.stop_requested.is_set():
        is_reachable = is_published()
        is_idle = idle_seconds is not None and service.scheduler.idle_seconds() > idle_seconds
        if is_idle or not is_reachable:
            service.finish_jobs = True
            return is_reachable
        unload_idle_models(_MODEL_IDLE_SECONDS)
        free_model_worker(_MODEL_IDLE_SECONDS)
        DECODERS.close_idle(_DECODER_IDLE_SECONDS, keep=MAX_THREADS + 1)
        # `Event.wait` could deadlock with a signal handler that sets the same event.
        time.sleep(0.2)
    return True


def _create_server(service: EngineService, token: str) -> grpc.Server:
    server = grpc.server(
        ThreadPoolExecutor(max_workers=32),
        interceptors=[TokenInterceptor(token)],
        options=[
            *MESSAGE_SIZE_OPTIONS,
            # With port reuse, gRPC's default, a second server could share our port.
            ("grpc.so_reuseport", 0),
            # By default, it would hang up on a client that pings more than once in five minutes.
            ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MILLISECONDS // 2),
        ],
    )
    engine_pb2_grpc.add_EngineServicer_to_server(service, server)
    health_service = health.HealthServicer()
    health_service.set(_SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    names = [_SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    return server
