"""The part of this node that Slurm has granted. Left alone, Ray would take the whole."""

import os

from aphasia_dist.runtime.cluster import local_cores
from aphasia_dist.runtime.node import Resources


def granted() -> Resources:
    cores = local_cores()
    gpus = [each for each in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if each]
    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE") or 0)
    megabytes = megabytes or cores * int(os.environ.get("SLURM_MEM_PER_CPU") or 0)
    return Resources(cores, len(gpus), megabytes * 2**20 or None)
