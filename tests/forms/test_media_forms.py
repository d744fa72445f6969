"""Recordings and folders as clinics have them, through the readers and then every command."""

import csv
import shutil

import av
import numpy as np
import pytest

from aphasia_dist.cli.main import main
from aphasia_dist.corpus.audio import read_audio
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.settings.corpus import CorpusSettings
from benchmarks.untrained import save_whisper
from tests.corpus.test_audio import write_video
from tests.forms.forms import decomposed

APPLE_DOUBLE = b"\0\x05\x16\x07\0\x02\0\0Mac OS X        \xb0"
SECONDS = 10


def read(*corpus, **flags):
    return read_corpus(CorpusSettings(corpus=corpus, out="out", **flags), takes_bare=True)


def likeness(one, other):
    """Their greatest correlation at any small delay: some containers keep the encoder's."""
    return max(np.corrcoef(one[:30_000], other[d:][:30_000])[0, 1] for d in (0, 341, 342, 1024))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *(("a.wav", f"pcm_{kind}") for kind in ("s16le", "s24le", "f32le", "u8", "mulaw")),
        ("a.AIFF", "pcm_s16be"),
        ("a.flac", "flac"),
        ("a.mp4", "aac"),
        ("a.mkv", "flac"),
        ("a.webm", "libopus"),
        ("a.avi", "pcm_s16le"),
    ],
)
@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (-0.6, 1)], ids=str)
def test_the_speech_survives_any_two_channels(tmp_path, write_media, speech, name, codec, gains):
    said = speech[40_000:80_000]
    path = write_media(tmp_path / name, np.outer(gains, said), codec=codec)
    (recording,) = read(path).recordings
    heard = read_audio(recording.media).samples
    assert likeness(said, np.sign(gains[0] or 1) * heard) > 0.9
    assert heard.std() > 0.4 * said.std()


def test_a_title_in_an_older_code_page_is_no_fault(tmp_path, speech):
    with av.open(str(path := tmp_path / "a.wav"), "w") as container:
        container.metadata["title"] = "cafe"
        stream = container.add_stream("pcm_s16le", 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech[None, :16_000].copy(), "fltp", "mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("cp1252")))
    assert len(read_audio(path).samples) == 16_000


def test_a_table_finds_folders_in_another_case_and_composition(tmp_path):
    (media := tmp_path / decomposed("Liège/Día 1/josé.WAV")).parent.mkdir(parents=True)
    media.touch()
    (tmp_path / "t.csv").write_text("audio,speaker,text\nliège\\día 1\\José.wav,p,hi\n", "utf-8")
    assert read(tmp_path / "t.csv").recordings[0].media == media


@pytest.mark.parametrize("rows", ["North/p01.wav,\nsouth\\P01,", "p01,North\np01.wav,South"])
def test_speakers_tell_bare_namesakes_apart(tmp_path, rows):
    for site in ("North", "South"):
        (tmp_path / site).mkdir()
        (tmp_path / site / "p01.wav").touch()
    north, south = rows.splitlines()
    (tmp_path / "s.csv").write_text(f"file,site,aq\n{north},10\n{south},20\n")
    corpus = read(tmp_path, speakers=tmp_path / "s.csv")
    assert {each.name: each.aq for each in corpus.recordings} == {"North_p01": 10, "South_p01": 20}


def test_a_transcript_that_is_named_by_its_folder_finds_its_media(tmp_path):
    for site in ("North", "South"):
        (tmp_path / site).mkdir()
        (tmp_path / site / "p01a.wav").touch()
    (tmp_path / "South_p01a.cha").write_text("@Begin\n*PAR:\thello .\n@End\n")
    (recording,) = read(tmp_path / "South_p01a.cha", media=tmp_path).recordings
    assert recording.media == tmp_path / "South/p01a.wav"


def test_a_lock_file_that_a_pattern_matched_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("audio,speaker,text\na.wav,p,hi\n")
    (tmp_path / "~$t.xlsx").write_bytes(b"\x03Ann" + b" " * 161)
    assert len(read("t.csv", "~$t.xlsx").recordings) == 1


# By recording: its transcript, its media, and that one's gains and rate.
CLINIC = {
    "North site_p01a": ("North site/p01a.cha", "North site/p01a.wav", [1], 16_000),
    "Liège_p01a": ("Liège/p01a.CHA", decomposed("Liège/P01A.WAV"), [0, 1], 16_000),
    "josé v1.2 (b)": (
        decomposed("Liège/josé v1.2 (b).cha"),
        "Liège/josé v1.2 (b).FLAC",
        [1, -1],
        16_000,
    ),
    "phone": ("North site/phone.cha", "North site/phone.wav", [1], 8_000),
}


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, example_corpus, speech, write_media):
    """Transcripts and media in two trees. All hold the same speech, but for a mute video."""
    root = tmp_path_factory.mktemp("clinic") / "Étude 2.0"
    lines = (example_corpus / "synth20a.cha").read_text("utf-8").splitlines()
    ends = {line: int(line.strip("\x15").rpartition("_")[2]) for line in lines if "\x15" in line}
    kept = [line for line in lines if ends.get(line, 0) < SECONDS * 1000 and "@Media" not in line]
    for number, (chat, media, gains, rate) in enumerate(CLINIC.values()):
        (path := root / "chat" / chat).parent.mkdir(parents=True, exist_ok=True)
        site = chat.partition("/")[0]
        path.write_text("\n".join(kept).replace("eng|", f"eng|{site}") + "\n", "utf-16")
        said = speech[: SECONDS * 16_000 + number : 16_000 // rate]
        write_media(root / "media" / media, np.outer(gains, said), rate)
    shutil.copy(root / "chat/North site/phone.cha", root / "chat/North site/mute.cha")
    write_video(root / "media/North site/mute.MP4")
    for path in list(root.rglob("*.*")):
        for name in (f"._{path.name}", f"~${path.name}", f"__MACOSX/{path.name}"):
            (path.parent / name).parent.mkdir(exist_ok=True)
            (path.parent / name).write_bytes(APPLE_DOUBLE)
    return root


@pytest.fixture
def run(clinic, tmp_path):
    """Run a command on the clinic's transcripts or bare media, and read its tables."""
    out = tmp_path / "résultats 1.0"

    def table(name):
        with (out / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def run(command, *flags, is_bare=False):
        given = [clinic / "media"] if is_bare else [clinic / "chat", "--media", clinic / "media"]
        given = given[:1] if command == "measures" else given
        assert main(list(map(str, [command, *given, *flags, "--out", out]))) == 0
        told = [(each["file"], each["problem"]) for each in table("problems.csv")]
        is_mute = [file.endswith("mute.MP4") and "no sound" in cause for file, cause in told]
        assert sum(is_mute) == (command not in ("inspect", "measures")), told
        return table

    run.out = out
    return run


def names(rows):
    return {row["recording"].casefold() for row in rows}


HEARD = {name.casefold() for name in CLINIC}


@pytest.mark.parametrize(
    ("command", "result"), [("inspect", "utterances"), ("measures", "measures")]
)
def test_the_commands_that_need_no_audio(run, command, result):
    table = run(command, "--strict")
    assert names(table(f"{result}.csv")) == HEARD | {"mute"}


@pytest.fixture(scope="module")
def network(save_network):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "conv_dim": [16] * 7}
    return save_network(num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=2, **sizes)


class TestTheCommandsThatListen:
    def test_extract(self, run, network, small_recognizer):
        import webdataset

        run("extract", "--recognizer", network, "--lm-text", small_recognizer["lm_text"])
        shards = sorted(map(str, (run.out / "shards").glob("*.tar")))
        weak = {}
        for each in webdataset.WebDataset(shards, shardshuffle=False).decode():
            weak.setdefault(each["json"]["id"].rpartition("-")[0], []).append(each["weak.npy"])
        assert weak.keys() == CLINIC.keys()
        clean, *stereo, _ = (np.concatenate(weak[name]) for name in CLINIC)
        assert all(np.allclose(clean, each, atol=0.002) for each in stereo)

    @pytest.mark.slow
    @pytest.mark.parametrize("is_bare", [False, True])
    def test_transcribe(self, run, network, clinic, is_bare):
        table = run("transcribe", "--model", network, is_bare=is_bare)
        assert names(table("transcripts.csv")) == HEARD
        written = read(run.out, media=clinic / "media").recordings
        assert len({each.media for each in written} - {None}) == len(CLINIC)

    @pytest.mark.slow
    def test_align(self, run, clinic):
        assert names(run("align", "--replace-bullets")("timings.csv")) >= HEARD
        copies = read(run.out, media=clinic / "media").recordings
        starts = [each.utterances[1].start for each in copies if each.name in CLINIC]
        assert len(starts) == len(CLINIC) and max(starts) - min(starts) < 0.1

    @pytest.mark.slow
    def test_benchmark(self, run, tmp_path):
        model = save_whisper(tmp_path / "whisper", width=64, layers=1)
        assert names(run("benchmark", "--model", model)("asr_metrics_detailed.csv")) == HEARD

    @pytest.mark.slow
    def test_assess(
        self, run, network, small_recognizer, example_corpus, speech, write_media, tmp_path
    ):
        features, trained = tmp_path / "features", tmp_path / "trained"
        flags = ["--recognizer", network, "--lm-text", small_recognizer["lm_text"]]
        assert main(list(map(str, ["extract", example_corpus, *flags, "--out", features]))) == 0
        assert main(["train-severity", str(features), "--out", str(trained)]) == 0
        for is_bare in (False, True):
            rows = run("assess", "--model", trained / "model", is_bare=is_bare)("assessment.csv")
            assert names(row for row in rows if float(row["speech_seconds"] or 0)) == HEARD
        for name, step in {"wide": 1, "phone": 2}.items():
            write_media(tmp_path / f"new/{name}.wav", speech[::step], 16_000 // step)
        flags = ["--model", trained / "model", "--voices", 1, "--out", run.out]
        assert main(list(map(str, ["assess", tmp_path / "new", *flags]))) == 0
        lines = (run.out / "assessment.csv").read_text("utf-8").splitlines()[1:]
        assert [line.partition(",")[0] for line in lines if "telephone" in line] == ["phone"]
