"""One task of transcription: some media files in, the words of each utterance out."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from aphasia_dist.acoustic.backbone import Heard, backbone_of
from aphasia_dist.acoustic.batching import CorePool
from aphasia_dist.asr.passages import Passage, passages
from aphasia_dist.asr.speech_gate import may_be_speech
from aphasia_dist.asr.transcription_job import Line, TranscriptionJob
from aphasia_dist.corpus.audio import Samples
from aphasia_dist.corpus.clips import Clip, Finding, MediaWork, Remark, VoiceClip, waves_of
from aphasia_dist.corpus.words import plain_words
from aphasia_dist.pronouncing.number_words import with_numbers_spelled

LOOPED = (
    "the recognizer fell into a loop, which was cut; "
    "the utterance at {:.1f} s may lack its last words"
)


class TranscriptionWorker:
    def __init__(self, job: TranscriptionJob, threads: int) -> None:
        self.backbone, self.pool = backbone_of(job.checkpoint, job.language), CorePool(threads)
        load = partial(self.backbone.transcriber, job.settings.device, job.settings.precision)
        self.transcriber = self.pool.submit(load).result()

    def __call__(self, task: Sequence[MediaWork]) -> dict[str, Finding]:
        clips = {work.key: list[Clip]() for work in task}
        remarks = {work.key: list[Remark]() for work in task}
        texts, busy = defaultdict[str, str](str), defaultdict[str, float](float)
        for joins in (False, True):
            works = [work for work in task if self._joins(work) == joins]
            inputs = (
                ((work.key, passage, wave), wave)
                for work in works
                for passage, wave in self._passages(work, clips[work.key], remarks[work.key])
            )
            for (key, passage, wave), (heard, seconds) in self.pool.in_batches(
                partial(self._hear, joins), inputs, self._batch_seconds(works)
            ):
                for clip, part, share in self._divided(passage, wave, heard, seconds):
                    texts[clip.id] += f" {part.text}"
                    busy[clip.id] += share
                    if part.looped:
                        remarks[key].append(Remark(clip.id, LOOPED.format(clip.start)))

        def line(clip: Clip) -> Line:
            text = self._spoken(texts[clip.id])
            return Line(clip.id, clip.start, clip.end or clip.start, text, busy[clip.id])

        return {key: Finding(list(map(line, each)), remarks[key]) for key, each in clips.items()}

    def _divided(
        self, passage: Passage, wave: Samples, heard: Heard, seconds: float
    ) -> Iterator[tuple[Clip, Heard, float]]:
        """What was heard in each of the passage's clips, and its share of the time."""
        if len(passage.clips) == 1:
            parts: Sequence[Heard] = [heard]
        elif heard.looped:  # which would cost all the clips after it too, so each is heard alone
            waves = np.split(wave, np.cumsum(passage.samples[:-1]))
            parts, spent = zip(*self.pool.submit(self._hear, False, waves).result(), strict=True)
            seconds += sum(spent)
        else:
            parts = [Heard(text) for text in passage.divide(heard.words)]
        for clip, samples, part in zip(passage.clips, passage.samples, parts, strict=True):
            yield clip, part, seconds * samples / len(wave)

    def _joins(self, work: MediaWork) -> bool:
        """A corpus's utterances are heard alone, so that no word is scored against a neighbour."""
        is_bare = all(clip.by_voice or isinstance(clip, VoiceClip) for clip in work.clips)
        return self.backbone.pads_input and is_bare

    def _batch_seconds(self, works: Sequence[MediaWork]) -> float:
        """As long as suits the recognizer, while every core gets as many batches."""
        for_each_core = sum(work.seconds for work in works) / self.pool.cores
        return for_each_core / (1 + for_each_core // self.backbone.batch_seconds)

    def _passages(
        self, work: MediaWork, clips: list[Clip], remarks: list[Remark]
    ) -> Iterator[tuple[Passage, Samples]]:
        """Every usable clip joins `clips`, whether or not it holds speech."""
        waves = list(waves_of(work, remarks))
        clips += [clip for clip, _ in waves]
        # Only one voice's clips are heard together, so that no word strays to another speaker.
        by_voice = defaultdict(list)
        for clip, wave in waves:
            if may_be_speech(wave):
                by_voice[clip.voice if isinstance(clip, VoiceClip) else ""].append((clip, wave))
        for spoken in by_voice.values():
            yield from passages(spoken, self.backbone.max_seconds, self._joins(work))

    def _hear(self, timed: bool, waves: Sequence[Samples]) -> list[tuple[Heard, float]]:
        """With each wave's share of the time that it took."""
        began = time.perf_counter()
        heard = self.transcriber(waves, timed=True) if timed else self.transcriber(waves)
        for_sample = (time.perf_counter() - began) / sum(map(len, waves))
        return [(each, for_sample * len(wave)) for each, wave in zip(heard, waves, strict=True)]

    def _spoken(self, written: str) -> str:
        if self.backbone.language in (None, "en"):
            written = with_numbers_spelled(written)
        # Whisper joins a broken-off word to the next with dots or a dash.
        for mark in ("..", "…", "--", "—"):
            written = written.replace(mark, " ")
        return " ".join(plain_words(written))
