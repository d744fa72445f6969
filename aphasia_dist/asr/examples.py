"""What a recognizer is trained on: audio, and the units that it is to give."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from aphasia_dist.acoustic.backbone import Backbone, Target
from aphasia_dist.asr.audio_cache import AudioCache, Span
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, at_full_scale
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.corpus.respelling import respelled
from aphasia_dist.problems import Problem
from aphasia_dist.settings.asr import RecipeSettings

LACKED = "the text has characters that the recognizer lacks"
NOISE_SHARE = 0.02  # added to the examples, to teach that noise has no words
JOINED_SHARE, MAX_JOINED = 0.06, 5  # the chance that an example is several utterances in a row


@dataclass(frozen=True, slots=True)
class Example:
    spans: tuple[Span, ...]  # to be heard one after another
    units: Sequence[int]

    @property
    def samples(self) -> int:
        return sum(span.samples for span in self.spans)

    @property
    def seconds(self) -> float:
        return self.samples / SAMPLE_RATE

    def wave(self, cache: AudioCache) -> Samples:
        return np.concatenate([cache.read(span) for span in self.spans])


@dataclass(frozen=True, slots=True)
class Noise(Example):
    """Coloured noise that swells and fades, with clicks."""

    seed: int

    @property
    def samples(self) -> int:
        return SAMPLE_RATE * (1 + self.seed % 8)

    def wave(self, cache: AudioCache) -> Samples:
        random = np.random.default_rng(self.seed)
        spectrum = np.fft.rfft(random.standard_normal(self.samples))
        spectrum /= np.arange(20, 20 + len(spectrum)) ** random.uniform(0, 1)
        knots = random.normal(0, random.uniform(0, 1.5), random.integers(2, 30))
        swell = np.interp(np.linspace(0, len(knots) - 1, self.samples), range(len(knots)), knots)
        wave = np.fft.irfft(spectrum) * np.exp(swell)
        wave[random.integers(0, self.samples, random.integers(0, 6))] = 20 * wave.std()
        return at_full_scale(wave.astype(np.float32))


def noises(examples: int) -> list[Example]:
    return [Noise((), (), seed) for seed in range(math.ceil(NOISE_SHARE * examples))]


def usable_examples(
    recording: Recording,
    spans: Mapping[str, Span],
    backbone: Backbone,
    recipe: RecipeSettings,
    problems: list[Problem],
) -> Iterator[tuple[Utterance, Example]]:
    """Of the utterances that have spans."""
    for utterance in recording.utterances:
        if span := spans.get(utterance.id):
            words = recipe.taught(utterance.text, utterance.target)
            target = backbone.target(respelled(words, recording.languages))
            if cause := _fault(utterance, target, span, backbone):
                problems.append(_problem(recording, utterance, f"{cause}; left out of training"))
                continue
            if not target.is_whole:
                problems.append(_problem(recording, utterance, f"{LACKED}; trained without them"))
            yield utterance, Example((span,), target.units)


def partly_joined(
    examples: Iterable[Example], backbone: Backbone, random: np.random.Generator
) -> Iterator[Example]:
    """A decoder that has only heard short utterances stops early in long ones."""
    waiting = list(examples)[::-1]
    while waiting:
        example = waiting.pop()
        for _ in range(random.integers(1, MAX_JOINED) if random.random() < JOINED_SHARE else 0):
            if waiting:
                more = waiting[-1]
                longer = Example(example.spans + more.spans, [*example.units, *more.units])
                is_short = longer.samples <= backbone.max_seconds * SAMPLE_RATE
                if is_short and backbone.fits(longer.units, longer.samples):
                    example = longer
                    waiting.pop()
        yield example


def _fault(utterance: Utterance, target: Target, span: Span, backbone: Backbone) -> str | None:
    if utterance.has_unintelligible:
        return "the utterance has unintelligible speech"
    if not target.units:
        return "the utterance has no words" if target.is_whole else LACKED
    if span.samples > backbone.max_seconds * SAMPLE_RATE:
        return f"the utterance is longer than the recognizer's {backbone.max_seconds:.0f} s"
    if not backbone.fits(target.units, span.samples):
        return "the text is too long for the utterance's time"
    return None


def _problem(recording: Recording, utterance: Utterance, cause: str) -> Problem:
    return Problem(str(recording.source), utterance.line, cause)
