"""One node of a Ray cluster that may span machines, and share each with other clusters.

It is started as `ray start` does it, less that command's fixed ports and its servers that ask for
no token. Unlike that command, this can also keep several nodes on loopback.
"""

import copy
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

import psutil

from aphasia_dist.runtime.cluster import OBJECT_STORE_BYTES, SLOW_START, private_folder

LOOPBACK = "127.0.0.1"
ENVIRONMENT = {
    "DASHBOARD_METRIC_PORT": "-1",  # the only switch of a server that asks for no token
    "RAY_enable_metrics_collection": "0",  # another such server
    "RAY_memory_monitor_refresh_ms": "0",  # it would kill our workers for what other jobs use
}


@dataclass(frozen=True)
class Resources:
    cores: int
    gpus: int = 0
    memory_bytes: int | None = None  # None: the machine's


class RayNode:
    def __init__(self, node: Any) -> None:
        self._node = node
        self.address: str = node.gcs_address  # the head's
        self.job_api = f"http://{node.webui_url}"

    def is_alive(self) -> bool:
        return not self._node.dead_processes()

    def living_nodes(self) -> int:
        nodes = self._node.get_gcs_client().get_all_node_info().values()
        return sum(node.state == node.ALIVE for node in nodes)


def address_towards(peer: str) -> str:
    """This machine's address on the network that leads to `peer`. No packet is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((peer, 1))
        address = probe.getsockname()[0]
    return LOOPBACK if ip_address(address).is_loopback else address


@contextmanager
def ray_node(resources: Resources, address: str, head: str | None = None) -> Iterator[RayNode]:
    """Join `head`, or be it. The token is the environment's.

    It takes the process for its own: it sets the environment, and at the end kills all children.
    """
    os.environ.update(ENVIRONMENT)
    # Left alone, gloo and NCCL guess, and often take loopback or a container's bridge.
    for library in ("GLOO", "NCCL"):
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", _interface_of(address))
    with private_folder(on_loopback=address == LOOPBACK) as folder:
        from ray._private import ray_constants
        from ray._private.parameter import RayParams

        # Else this process looks up the route to a public server, to guess what it has been told.
        ray_constants.ENABLE_RAY_CLUSTER = False
        store_bytes = min(OBJECT_STORE_BYTES, (resources.memory_bytes or 2**40) // 4)
        parameters = RayParams(
            gcs_address=head,
            gcs_server_port=None if head else 0,
            node_ip_address=address,
            node_name=os.environ.get("SLURMD_NODENAME", socket.gethostname()),
            num_cpus=resources.cores,
            num_gpus=resources.gpus,
            memory=resources.memory_bytes and resources.memory_bytes - store_bytes,
            object_store_memory=store_bytes,
            object_spilling_directory=tempfile.gettempdir(),
            temp_dir=str(folder),
            include_dashboard=not head,  # the job API, and what frees a killed training's cores
            dashboard_host=address,
            dashboard_port=0,  # type: ignore[arg-type]
            dashboard_agent_listen_port=0,
            include_log_monitor=False,  # type: ignore[arg-type]
            no_monitor=True,
        )
        try:
            yield RayNode(_started(parameters, is_head=not head))
        finally:
            _kill_children()


def _started(parameters: Any, is_head: bool, attempts: int = 3) -> Any:
    """A first start from a network disk can take too long. The next finds the files cached."""
    from ray._private.node import Node

    try:
        return Node(copy.deepcopy(parameters), head=is_head, shutdown_at_exit=False)
    except Exception as error:
        if SLOW_START not in str(error) or attempts == 1:
            raise
    _kill_children()
    return _started(parameters, is_head, attempts - 1)


def _interface_of(address: str) -> str:
    interfaces = psutil.net_if_addrs().items()
    return next(name for name, own in interfaces if any(each.address == address for each in own))


def _kill_children() -> None:
    children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    psutil.wait_procs(children, timeout=2)
