"""Workers as Ray actors."""

import dataclasses
import logging
import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import torch

from hexzero.base.errors import InputError, RunError
from hexzero.selfplay.fleet import WorkerLost
from hexzero.selfplay.processes import JOB_SIGNALS, start_worker
from hexzero.selfplay.worker import Harvest, Order, Recipe

try:
    import ray
    import ray._private.node
    import ray._private.ray_constants
except ImportError:
    raise InputError('selfplay=ray needs Ray: in the checkout, pip install ".[ray]"') from None

CONNECT_SECONDS = 10
PENDING_WARNING_SECONDS = 60
OBJECT_STORE_BYTES = 256 << 20  # only weights and games pass through it

log = logging.getLogger(__name__)


@contextmanager
def private_ray() -> Iterator[None]:
    """A Ray started in this block listens on loopback only and contacts nothing else.

    Ray has no setting for the last of these. Even with the dashboard and usage statistics off it
    starts its API server, which asks cloud metadata services where it is, so that is not started.
    """
    environment = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_worker_niceness": "0",  # at Ray's default of 15, any other program starves the actors
    }
    with (
        mock.patch.dict(os.environ, environment),
        mock.patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(ray._private.node.Node, "start_api_server"),
    ):
        yield


def require_answer(head: str) -> None:
    """Ray would try a wrong address for many minutes."""
    try:
        parts = urlsplit(f"//{head.removeprefix('ray://')}")
        if not (parts.hostname and parts.port):
            raise ValueError("give it as HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray head answers at {head}: {error}") from None


@contextmanager
def ray_errors(address: str) -> Iterator[None]:
    try:
        yield
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot use Ray at {address}: {error}") from None


@contextmanager
def _signals_kept() -> Iterator[None]:
    """Ray would end the trainer unsaved: by its own SIGTERM handler, or when its processes die.

    Those that start in this block inherit a mask that holds signals back. Only on Linux do they
    die with the trainer without the help of a SIGTERM.
    """
    handler = signal.getsignal(signal.SIGTERM)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, JOB_SIGNALS if sys.platform == "linux" else ())
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Actor:
    def start(self, recipe: Recipe, stream: int) -> None:
        self._worker = start_worker(recipe, stream)

    def play(self, order: Order) -> Harvest:
        return self._worker.play(order)


class ActorWorker:
    def __init__(self, actor: Any, recipe: Recipe, stream: int) -> None:
        self._actor, self._greeting = actor, (recipe, stream)
        self._killed = threading.Event()

    def wait_until_ready(self) -> None:
        self._get(self._actor.start.remote(*self._greeting))

    def play(self, order: Order) -> Harvest:
        return self._get(self._actor.play.remote(order))

    def kill(self) -> None:
        if not self._killed.is_set():
            self._killed.set()
            ray.kill(self._actor)

    def _get(self, reference: Any) -> Any:
        warn_at = time.monotonic() + PENDING_WARNING_SECONDS
        while not self._killed.is_set():
            try:
                return ray.get(reference, timeout=0.5)
            except ray.exceptions.GetTimeoutError:
                if time.monotonic() > warn_at:
                    warn_at = math.inf
                    log.warning("a Ray worker is silent, or the cluster has no room for it")
            except ray.exceptions.RayTaskError as error:
                raise RunError(f"{type(error.cause).__name__}: {error.cause}") from None
            except ray.exceptions.RayError as error:
                raise WorkerLost(type(error).__name__) from None
        raise WorkerLost("it was ended")


def gpu_share(gpus: float, workers: int) -> float:
    """The largest equal share, up to a whole GPU, that gives every worker part of one."""
    return 0.0 if gpus < 1 else math.floor(1000 / math.ceil(workers / int(gpus))) / 1000


class Cluster:
    """Joins the cluster at `selfplay.address`, or starts a private one."""

    def __init__(self, recipe: Recipe, workers: int, device: str) -> None:
        address = recipe.selfplay.address
        self._ours = not ray.is_initialized()
        quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
        own = {
            "num_cpus": workers * recipe.threads,
            "include_dashboard": False,
            "object_store_memory": OBJECT_STORE_BYTES,
        }
        if self._ours:
            if address and address not in ("auto", "local"):
                require_answer(address)
            with ray_errors(address or "loopback"), _signals_kept(), private_ray():
                ray.init(address or "local", **quiet, **({} if address else own))
        share = recipe.selfplay.gpus_per_worker
        if share is None:
            share = (
                0.0
                if device == "cpu"
                else gpu_share(ray.cluster_resources().get("GPU", 0), workers)
            )
        # Ray shows each actor only its own GPU.
        threads = recipe.threads if share or torch.device(recipe.device).type == "cpu" else 1
        self._recipe = dataclasses.replace(
            recipe, device="cuda" if share else "cpu", threads=recipe.selfplay.threads or threads
        )
        self._actor_class = ray.remote(_Actor).options(
            num_cpus=self._recipe.threads, num_gpus=share, scheduling_strategy="SPREAD"
        )

    def spawn(self, stream: int) -> ActorWorker:
        return ActorWorker(self._actor_class.remote(), self._recipe, stream)

    def close(self) -> None:
        if self._ours:
            ray.shutdown()
