"""Checks and timings of the CUDA paths, on `examples/` and networks built from a configuration.

It needs one GPU, torch, Transformers and PyAV, and no Ray, DeepSpeed or network.
"""

import dataclasses
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers
from hybrid_speed import network_ratios
from ratios import EXAMPLE_CORPUS, timed
from untrained import save_wav2vec2, save_whisper

from aphasia_dist.acoustic.backbone import Backbone, backbone_of
from aphasia_dist.acoustic.batching import batches
from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.acoustic.loading import load_model
from aphasia_dist.acoustic.whisper.spectrogram import log_mel
from aphasia_dist.asr.audio_cache import AudioCache, Span
from aphasia_dist.asr.examples import Example
from aphasia_dist.asr.model_folder import save_model
from aphasia_dist.asr.recipe import FinetuneTask
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, at_full_scale, normalised, read_audio
from aphasia_dist.settings.asr import RecipeSettings
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity.cnn import ARCHITECTURES, plain_network
from aphasia_dist.severity.fast_cnn import fast_network
from aphasia_dist.training.checkpoint import Checkpoint
from aphasia_dist.training.engine import Team
from aphasia_dist.training.loop import train
from aphasia_dist.training.run import Run, RunFiles

CUDA = torch.device("cuda")
LESSONS = {(2.8, 4.8): "um the the boy", (7.2, 9.7): "r no no no no brain"}
SPEECH = at_full_scale(read_audio(EXAMPLE_CORPUS / "synth20a.opus").samples)


def check(name: str, holds: bool, detail: str = "") -> None:
    print(f"{'ok' if holds else 'FAILED'}: {name} {detail}", flush=True)
    FAILURES.extend([name] * (not holds))


FAILURES: list[str] = []


def seconds_of(work: Callable[[], object], repeats: int = 5) -> float:
    def run() -> None:
        work()
        torch.cuda.synchronize()

    return float(np.median([timed(run)[0] for _ in range(repeats + 2)][2:]))


def task_of(
    backbone: Backbone, texts: dict[tuple[float, float], str], scratch: Path, **recipe: object
) -> FinetuneTask:
    cache, examples = AudioCache(scratch), []
    (SPEECH * 32_767).astype("<i2").tofile(cache.path("speech"))
    for times, text in texts.items():
        first, stop = (round(seconds * SAMPLE_RATE) for seconds in times)
        span = Span("speech", first, stop - first, 0)
        examples.append(Example((span,), backbone.target(text).units))
    return FinetuneTask(backbone, RecipeSettings(**recipe), cache, examples, examples)


def tunable(folder: Path, pads: bool = False) -> Backbone:
    base = find_checkpoint(str(folder))
    return backbone_of(dataclasses.replace(base, config=backbone_of(base).tuned_config(pads)))


def learns_by_heart(name: str, folder: Path, scratch: Path, **recipe: object) -> None:
    """Through the one loop in bf16, then saved, loaded and decoded."""
    task = task_of(tunable(folder), LESSONS, scratch, learning_rate=2e-3, dropout=0.02, **recipe)
    settings, run = TrainingSettings(epochs=400, patience=400), Run(task, scratch / name, name)
    files = RunFiles.of(run, settings)
    train(run, settings, Team(CUDA, in_bf16=True), lambda *_: None)
    save_model(run.folder / "model", task.backbone, files.weights, vars(task.recipe), [])
    backbone = backbone_of(find_checkpoint(str(run.folder)))
    waves = [each.wave(task.cache) for each in task.training]
    for precision in ("bf16", "fp32"):
        transcribe = backbone.transcriber("cuda", precision)
        heard = [each.text.lower().strip() for each in transcribe(waves)]
        check(
            f"{name} learns and decodes in {precision}", heard == list(LESSONS.values()), f"{heard}"
        )
    if backbone.checkpoint.family == "whisper":
        check(f"{name} times its words", len(transcribe(waves, timed=True)[0].words) == 4)


@torch.inference_mode()
def extraction_network(folder: Path) -> None:
    waves: list[Samples] = [SPEECH[i * 8_000 :][: 32_000 + i * 1_600] for i in range(50)]
    peer = transformers.AutoModelForCTC.from_pretrained(folder).to(CUDA)

    def theirs() -> list[torch.Tensor]:
        return [peer(torch.from_numpy(normalised(w))[None].to(CUDA)).logits[0] for w in waves]

    minutes, their_seconds = sum(map(len, waves)) / SAMPLE_RATE / 60, seconds_of(theirs)
    for precision in ("fp32", "bf16"):
        model = load_model(find_checkpoint(str(folder)), "cuda", precision)

        def ours(model: Callable = model) -> list[torch.Tensor]:
            inputs = ([wave for _, wave in batch] for batch in batches(enumerate(waves)))
            return [frames.log_posteriors for batch in inputs for frames in model(batch)]

        gaps = torch.cat(ours()).exp().cpu() - torch.cat(theirs()).softmax(-1).cpu()
        variation, seconds = float(gaps.abs().sum(1).mean() / 2), seconds_of(ours)
        speed = f"{60 * minutes / seconds:.0f}x real time, {their_seconds / seconds:.1f}x the peer"
        check(f"wav2vec2 in {precision}", variation < 0.02, f"variation {variation:.4f}, {speed}")


def severity_networks() -> None:
    windows = (4 * torch.randn(64, 2, 300, 34)).softmax(-1)
    for name in ARCHITECTURES:
        plain, fast = plain_network(name, 300, 34).eval(), fast_network(name, 300, 34).to(CUDA)
        fast.load_state_dict(plain.state_dict())
        is_close = torch.allclose(fast.eval()(windows.to(CUDA)).cpu(), plain(windows), atol=1e-2)
        with Team(CUDA, in_bf16=True).arithmetic():
            fast.train()(windows.to(CUDA)).float().sum().backward()
        check(name, is_close and all(p.grad.isfinite().all() for p in fast.parameters()))


def large_whisper(folder: Path, scratch: Path) -> None:
    """A step on 16 utterances of 2 to 8 s with 15 tokens each, and its peak memory."""
    texts = {(i, i + 2 + 0.4 * i): "fourteen bytes" for i in range(16)}

    def report(name: str, step: Callable[[], object]) -> None:
        torch.cuda.reset_peak_memory_stats()
        seconds, peak = seconds_of(step), torch.cuda.max_memory_allocated()
        print(f"Whisper large, {name}: {seconds:.2f} s a step, {peak / 2**30:.1f} GiB", flush=True)

    def ours(name: str, pads: bool = False, **recipe: object) -> None:
        task = task_of(tunable(folder, pads), texts, scratch, **recipe)
        task.open(CUDA)
        network, team = task.network().to(CUDA).train(), Team(CUDA, in_bf16=True)
        engine = team.engine(task, network, Checkpoint(), team)
        report(name, lambda: engine.step(task.batch(np.arange(16)), 1.0))

    def theirs() -> None:
        peer = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype="float32")
        peer.to(CUDA).train().gradient_checkpointing_enable()  # without it, 80 GB are too few
        optimizer = torch.optim.AdamW(peer.parameters(), 1e-5, fused=True)
        waves = [torch.from_numpy(SPEECH[:80_000]).to(CUDA)] * 16
        features, labels = log_mel(waves, 80, True)[0].mT, torch.ones(16, 19, device=CUDA).long()

        def step() -> None:
            with torch.autocast("cuda", torch.bfloat16):
                peer(features, labels=labels, use_cache=False).loss.backward()
            torch.nn.utils.clip_grad_norm_(peer.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()

        report("Transformers, padded, with checkpointing", step)

    small = {"lora_rank": 16, "gradient_checkpointing": True}
    ours("all weights")
    ours("LoRA", lora_rank=16)
    ours("LoRA and checkpointing", **small)
    ours("LoRA and checkpointing, padded", pads=True, **small)
    theirs()


def main() -> None:
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        severity_networks()
        print("TDNN-BLSTM beside plain fp32 torch:", network_ratios("full"))
        extraction_network(save_wav2vec2(scratch / "base"))
        small = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
        learns_by_heart("wav2vec2", save_wav2vec2(scratch / "ctc", **small), scratch)
        whisper = save_whisper(scratch / "small", width=128, layers=2, tokens=261)
        learns_by_heart("Whisper", whisper, scratch, gradient_checkpointing=True)
        large_whisper(
            save_whisper(scratch / "large", width=1280, layers=32, tokens=51_865), scratch
        )
    sys.exit(bool(FAILURES))


if __name__ == "__main__":
    main()
