import av
import numpy as np
import pytest

from aphasia_dist.corpus import audio, decoding
from aphasia_dist.corpus.audio import Audio, MediaError, normalised, read_audio
from aphasia_dist.corpus.clips import Clip, MediaWork, cut


def beep(rate, seconds=3, at=1.0):
    """Silence, but for half a second of 440 Hz."""
    time = np.arange(seconds * rate) / rate
    return 0.5 * np.sin(2 * np.pi * 440 * time) * ((time >= at) & (time < at + 0.5))


def onset(samples):
    return np.argmax(np.abs(normalised(samples)) > 1) / 16_000


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 8_000, 1),
        ("a.WAV", 44_100, 6),
        ("é b.1.flac", 96_000, 2),
        ("a.mp3", 32_000, 2),  # at lower rates, FFmpeg writes too short a delay in the header
        ("a.opus", 48_000, 2),
        ("a.m4a", 44_100, 1),
        ("a.mp4", 48_000, 2),
        ("a.mov", 32_000, 2),
    ],
)
def test_every_format_gives_the_same_sound_at_the_same_time(
    tmp_path, write_media, name, rate, channels
):
    tracks = np.zeros((channels, 3 * rate))
    tracks[min(channels - 1, 1)] = beep(rate)  # the other channels are silent
    read = read_audio(write_media(tmp_path / name, tracks, rate))
    assert read.damage is None
    assert audio.is_narrowband(tmp_path / name) == (rate == 8_000)
    assert len(read.samples) / 16_000 == pytest.approx(3, abs=0.05)
    assert onset(read.samples) == pytest.approx(1, abs=0.005)
    spectrum = np.abs(np.fft.rfft(read.samples[:32_000]))
    assert spectrum.argmax() / 2 == 440


def write_video(path, sound_from=None):
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 5, width=32, height=32)
        sound = None if sound_from is None else container.add_stream("aac", 16_000, layout="mono")
        if sound:
            sound.cctx.bit_rate = 24_000  # at its default, the encoder never finishes a beep
        for _ in range(25):
            container.mux(video.encode(av.VideoFrame(32, 32, "yuv420p")))
        container.mux(video.encode(None))
        if sound:
            frame = av.AudioFrame.from_ndarray(np.float32([beep(16_000)]), "fltp", "mono")
            frame.sample_rate, frame.pts = 16_000, sound_from * 16_000
            container.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def test_sound_that_starts_after_the_picture_keeps_the_players_clock(tmp_path):
    read = read_audio(write_video(tmp_path / "a.mp4", sound_from=2))
    assert onset(read.samples) == pytest.approx(3, abs=0.01)
    assert read.damage is None


def test_video_without_sound(tmp_path):
    with pytest.raises(MediaError, match="no sound"):
        read_audio(write_video(tmp_path / "a.mp4"))


def test_joined_mp3s_are_read_past_the_length_in_the_header(tmp_path, write_media):
    parts = [write_media(tmp_path / f"{i}.mp3", beep(16_000)).read_bytes() for i in range(2)]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    assert len(read_audio(tmp_path / "a.mp3").samples) / 16_000 == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".opus", ".m4a"])
@pytest.mark.parametrize("share", [0, 0.002, 0.5])
def test_a_truncated_file_never_passes_for_whole(tmp_path, write_media, speech, suffix, share):
    path = write_media(tmp_path / f"a{suffix}", speech[:160_000])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    try:
        read = read_audio(path)
    except MediaError:
        assert share < 0.5 or suffix == ".m4a"  # whose index is at its end
    else:
        assert "truncated" in read.damage


def test_a_wav_from_a_pipe_is_whole(tmp_path, write_media):
    path = write_media(tmp_path / "a.wav", beep(16_000))
    path.write_bytes(b"RIFF\xff\xff\xff\xff" + path.read_bytes()[8:])
    assert read_audio(path).damage is None


def test_sound_after_a_damaged_stretch_keeps_its_time(tmp_path, write_media):
    noise = np.random.default_rng(0).normal(0, 0.003, 160_000)
    path = write_media(tmp_path / "a.opus", beep(16_000, 10, at=8) + noise)
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 50] = bytes(50)
    path.write_bytes(content)
    read = read_audio(path)
    assert len(read.gaps) == 1
    assert onset(read.samples) == pytest.approx(8, abs=0.02)


def test_a_playlist_is_not_followed(tmp_path, write_media):
    write_media(tmp_path / "other.wav", beep(16_000))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(MediaError, match="cannot be read"):
        read_audio(tmp_path / "a.mp4")


def test_media_past_the_limit_is_refused(tmp_path, write_media, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_MEDIA_HOURS", 1 / 3600)
    with pytest.raises(MediaError, match="longer than the limit"):
        decoding.decode(write_media(tmp_path / "a.wav", beep(16_000)))


def test_times_past_the_media_are_no_work(tmp_path, write_media):
    clips = [Clip("a", 0, 1), Clip("b", 2, None), Clip("c", 2000, 9000)]
    assert MediaWork("", write_media(tmp_path / "a.wav", beep(16_000)), clips).seconds == 2


def test_each_unusable_clip_is_named():
    samples = np.ones(160_000, np.float32)
    samples[100_000] = np.nan
    spans = {"good": (0, 1), "rest": (9, None), "rounded": (9, 10.02), "long": (9, 12)}
    spans |= {"late": (11, 12), "zero": (2, 2), "gap": (3, 5), "nan": (6, 7)}
    remarks = []
    clips = [Clip(name, *span) for name, span in spans.items()]
    kept = list(cut(Audio(samples, ((4, 4.5),), None), clips, remarks))
    assert [(clip.id, clip.end, len(wave)) for clip, wave in kept] == [
        ("good", 1, 16_000),
        *((name, 10, 16_000) for name in ("rest", "rounded", "long")),
    ]
    causes = ["clipped", "starts past the end", "zero length", "damaged", "not numbers"]
    assert [each.id for each in remarks] == ["long", "late", "zero", "gap", "nan"]
    assert all(cause in each.problem for cause, each in zip(causes, remarks, strict=True))
