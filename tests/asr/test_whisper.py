import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from aphasia_dist.acoustic.backbone import backbone_of
from aphasia_dist.acoustic.hardware import has_int8_products
from aphasia_dist.acoustic.whisper.loops import before_loop
from aphasia_dist.acoustic.whisper.spectrogram import log_mel
from aphasia_dist.corpus.audio import at_full_scale
from aphasia_dist.corpus.words import plain_words
from aphasia_dist.problems import UserError


@pytest.fixture(scope="module")
def waves(speech):
    spans = (2_796, 4_826), (7_257, 12_059)
    return [at_full_scale(speech[16 * start : 16 * end]) for start, end in spans]


@pytest.mark.parametrize("bands", [80, 128])
def test_the_spectrogram_is_that_of_transformers(waves, speech, bands):
    waves = [*waves, speech[:480_000]]
    extractor = transformers.WhisperFeatureExtractor(bands)
    for wave in waves:
        expected = extractor(wave, sampling_rate=16_000, return_tensors="pt").input_features
        ours, _ = log_mel([torch.from_numpy(wave)], bands, is_padded=True)
        torch.testing.assert_close(ours.mT, expected, atol=1e-3, rtol=0)


@torch.no_grad()
def test_the_stock_loss_is_that_of_transformers(tiny, waves):
    backbone, wave = backbone_of(tiny), torch.from_numpy(waves[0])
    units, prompt = backbone.target("the boy was ready").units, backbone.vocabulary.prompt
    peer = transformers.WhisperForConditionalGeneration.from_pretrained(tiny.folder)
    expected = peer(
        log_mel([wave], 80, is_padded=True)[0].mT,
        decoder_input_ids=torch.tensor([prompt + units]),
        labels=torch.tensor([[-100] * (len(prompt) - 1) + units + [backbone.vocabulary.end]]),
    ).loss
    ours = backbone.losses(backbone.network().eval(), [wave], [torch.tensor(units)])
    torch.testing.assert_close(ours[0], expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("precision", ["fp32", *["int8"] * has_int8_products()])
def test_the_stock_model_hears_words_and_their_times(tiny, waves, precision):
    transcribe = backbone_of(tiny).transcriber("cpu", precision)
    (heard,) = transcribe(
        [np.concatenate([waves[0], np.zeros(48_000, "f4"), waves[0]])], timed=True
    )
    assert plain_words(heard.text)[:7] == ["the", "boy", "was", "getting", "ready", "for", "school"]
    times = [seconds for seconds, _ in heard.words]
    assert times == sorted(times)
    assert times[0] < 0.6 < 1.2 < times[6] < 3


@pytest.mark.skipif(not has_int8_products(), reason="needs int8")
def test_lines_that_end_first_leave_the_others_their_own_audio(tiny, waves):
    transcribe, (short, long) = backbone_of(tiny).transcriber("cpu", "int8"), waves
    # The longest audio comes first in the batch, and has the fewest words.
    inputs = [np.pad(short, (0, len(long))), long]
    together = transcribe(inputs, timed=True)
    assert len(together[0].words) < len(together[1].words)
    assert together == [transcribe([each], timed=True)[0] for each in inputs]


@torch.no_grad()
def test_an_unpadded_utterance_does_not_depend_on_its_batch(tiny, waves):
    backbone = backbone_of(tiny)
    backbone.pads_input = False
    network, inputs = backbone.network().eval(), [torch.from_numpy(each) for each in waves]
    targets = [torch.tensor(backbone.target(text).units) for text in ("the boy", "it rained a lot")]
    alone = [backbone.losses(network, [w], [t]) for w, t in zip(inputs, targets, strict=True)]
    together = backbone.losses(network, inputs, targets)
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-3, rtol=0)


def test_a_steering_token_in_a_transcript_is_only_text(tiny):
    backbone = backbone_of(tiny)
    assert max(backbone.target("a <|endoftext|> b").units) < backbone.vocabulary.end


def test_an_unknown_language_is_named(tiny):
    with pytest.raises(UserError, match="does not know language 'tlh'"):
        backbone_of(tiny, "tlh").target("nuqneh")


@given(
    before=st.lists(st.integers(10, 10**6), max_size=20, unique=True),
    loop=st.lists(st.integers(0, 9), min_size=1, max_size=9, unique=True),
    rounds=st.integers(12, 30),
)
def test_a_loop_is_cut_after_its_first_round(before, loop, rounds):
    assert before_loop(before + loop * rounds) == len(before + loop)
    assert before_loop(before + loop * 2) is None


def test_a_runaway_decoder_is_stopped(small_whisper, waves):
    from aphasia_dist.acoustic.checkpoint import find_checkpoint

    untrained = backbone_of(find_checkpoint(str(small_whisper))).transcriber("cpu", "fp32")
    (heard,) = untrained(waves[:1])
    assert heard.looped
    assert len(heard.text) < 27
