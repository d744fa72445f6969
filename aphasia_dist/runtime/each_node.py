"""Calling one function on every node of the cluster."""

from collections.abc import Callable
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

ANSWER_SECONDS = 120


def on_each_node[Result](function: Callable[[int], Result]) -> dict[str, Result | str]:
    """Inside `ray_session`: each node's result, or why it gave none.

    `function` is told how many GPUs Ray counts there. It reserves nothing, so a busy node answers.
    """
    calls = {}
    for node in ray.nodes():
        if node["Alive"]:
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            remote = _call.options(scheduling_strategy=there)
            name = f"{node['NodeName']} (Ray node {node['NodeID'][:8]})"
            calls[name] = remote.remote(function, int(node["Resources"].get("GPU", 0)))
    ray.wait(list(calls.values()), num_returns=len(calls), timeout=ANSWER_SECONDS)
    return {name: _answer(call) for name, call in sorted(calls.items())}


@ray.remote(num_cpus=0, max_retries=0)
def _call(function: Any, gpus: int) -> Any:
    return function(gpus)


def _answer[Result](call: ray.ObjectRef[Result]) -> Result | str:
    try:
        return ray.get(call, timeout=1)
    except ray.exceptions.GetTimeoutError:
        return f"no answer in {ANSWER_SECONDS} s"
    except ray.exceptions.RayError as error:
        return str(error).strip().splitlines()[-1]
