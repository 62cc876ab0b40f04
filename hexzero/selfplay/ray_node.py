"""Makes this machine a node of a Ray cluster, without what `ray start` cannot switch off."""

import ipaddress
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from unittest import mock

from packaging.version import Version

from hexzero.base.errors import InputError, RunError
from hexzero.selfplay.ray_cluster import (
    OBJECT_STORE_BYTES,
    private_ray,
    ray,
    ray_errors,
    require_answer,
)

TOKEN_RELEASE = "2.61"  # of Ray, which then asks its clients for a token by default


def own_addresses() -> list[str]:
    """Those at which another machine might reach this one."""
    import psutil  # Ray brings its own

    found = (
        entry.address.partition("%")[0]
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    )
    return [text for text in dict.fromkeys(found) if not ipaddress.ip_address(text).is_loopback]


def require_named(addresses: Sequence[str]) -> None:
    """Ray listens on loopback or on everything, so it starts only if the user has named it all."""
    own = own_addresses()
    if foreign := [address for address in addresses if address not in own]:
        listed = ", ".join(own) or "none"
        raise InputError(f"{foreign[0]} is not among this machine's network addresses: {listed}")
    if unnamed := [address for address in own if address not in addresses]:
        raise InputError(
            "Ray listens on every interface, and runs the code of any client with its token. If "
            "only machines that you trust can reach these addresses too, add them after "
            f"{addresses[0]}: {' '.join(unnamed)}"
        )


def _require_free(address: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"the head cannot take port {port}: {error.strerror}. See --port"
        ) from None


@contextmanager
def _node(
    address: str, port: int, head: str | None, cores: int
) -> Iterator["ray._private.node.Node"]:
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

    settings = ray._private.parameter.RayParams(
        node_ip_address=address,
        gcs_address=head,
        gcs_server_port=None if head else port,
        num_cpus=cores,
        object_store_memory=OBJECT_STORE_BYTES,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
    )
    with (
        ray_errors(head or f"{address}:{port}"),
        private_ray(),
        mock.patch.object(ray._private.services, "get_node_ip_address", return_value=address),
    ):
        ensure_token_if_auth_enabled(create_token_if_missing=not head)
        node = ray._private.node.Node(settings, head=not head, shutdown_at_exit=False)
    try:
        yield node
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=True)


def serve(
    addresses: Sequence[str], port: int, head: str | None, cores: int, ready: Callable[[str], None]
) -> None:
    """Runs until it is interrupted. With no `head` to join, it is the head."""
    if Version(ray.__version__) < Version(TOKEN_RELEASE):
        raise InputError(f'a cluster needs tokens: pip install "ray=={TOKEN_RELEASE}.*"')
    require_named(addresses)
    if head:
        require_answer(head)
    else:
        _require_free(addresses[0], port)
    with _node(addresses[0], port, head, cores) as node:
        ready(node.gcs_address)
        while not (dead := node.dead_processes()):
            time.sleep(1)
        raise RunError(
            f"Ray's {dead[0][0]} has ended, as it does when the head is out of reach for long. "
            f"Its logs are in {node.get_logs_dir_path()}"
        )
