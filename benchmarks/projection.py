"""A projection, not a measurement: extracting 1,000 hours on 64 GPUs, from costs on one core."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import torch
from ratios import timed

from aphasia_dist.acoustic.batching import batches
from aphasia_dist.corpus.audio import Samples
from aphasia_dist.corpus.clips import MediaWork, waves_of
from aphasia_dist.digests import file_digest
from aphasia_dist.posteriors.analyser import Analyser
from aphasia_dist.posteriors.degrading import ONE_IN
from aphasia_dist.posteriors.recognizer import prepare_recognizer
from aphasia_dist.posteriors.samples import encode_sample
from aphasia_dist.runtime.ray_runner import WORKERS_PER_GPU
from aphasia_dist.settings.extract import ComputeSettings, RecognizerSettings

HOURS, GPUS, DRIVER_CORES = 1000, 64, 32
VIDEO_BYTES_AN_HOUR, STORAGE_BYTES_A_SECOND = 1e9, 2e9  # assumed; the second is what one node reads


class Costs(NamedTuple):
    """For an hour of speech."""

    decoding_seconds: float
    search_seconds: float  # with pooling and encoding: all that follows the network
    utterances: float
    digested_bytes_a_second: float


def measured_costs(works: Sequence[MediaWork]) -> Costs:
    torch.set_num_threads(1)
    analyser = Analyser(prepare_recognizer(RecognizerSettings()), ComputeSettings(device="cpu"))
    _, clips = timed(lambda: list(waves_of(works[0], [])))
    analyser([clips[0][1]])  # which loads the compiled code
    decoding, clips = timed(lambda: [pair for work in works for pair in waves_of(work, [])])
    network, in_network = analyser.model, 0.0

    class Timed:
        frame_samples = network.frame_samples

        def __call__(self, waves: Sequence[Samples]) -> object:
            nonlocal in_network
            seconds, frames = timed(lambda: network(waves))
            in_network += seconds
            return frames

    analyser.model, began = Timed(), time.perf_counter()
    for batch in batches(clips):
        for (clip, _), grams in zip(batch, analyser([wave for _, wave in batch]), strict=True):
            encode_sample("key", clip, grams)
    search = time.perf_counter() - began - in_network
    digesting, _ = timed(lambda: [file_digest(work.path) for work in works])
    hours = sum(work.seconds for work in works) / 3600
    speed = sum(work.path.stat().st_size for work in works) / digesting
    return Costs(decoding / hours, search / hours, len(clips) / hours, speed)


def project(costs: Costs, driver_seconds_an_utterance: float, gpu_speed: float) -> str:
    """`gpu_speed` is the network's, in times real time."""
    reading = min(STORAGE_BYTES_A_SECOND, DRIVER_CORES * costs.digested_bytes_a_second)
    workers, heard = GPUS * WORKERS_PER_GPU, 1 + 1 / ONE_IN  # some speech is also heard degraded
    stages = {
        "the driver digests the media, if that is video": HOURS * VIDEO_BYTES_AN_HOUR / reading,
        "the driver reads and indexes": HOURS * costs.utterances * driver_seconds_an_utterance,
        "workers decode": HOURS * costs.decoding_seconds / workers,
        "workers search": HOURS * costs.search_seconds / workers,
        f"GPUs at {gpu_speed:.0f}x real time": HOURS * 3600 * heard / gpu_speed / GPUS,
    }
    lines = [f"  {stage}: {seconds:.0f} s" for stage, seconds in stages.items()]
    return "\n".join(
        [
            f"PROJECTION for {HOURS:,} hours on {GPUS} GPUs, from {costs}:",
            *lines,
            f"  in all, with no overlap: {sum(stages.values()) / 60:.0f} min",
            f"  first bottleneck: {max(stages, key=stages.get)}",
        ]
    )
