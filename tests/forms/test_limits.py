"""What is past a limit is refused quickly, and within a cap on memory."""

import os
import resource
import subprocess
import sys
import time
import wave
import zipfile

import pytest
import xlsxwriter

from aphasia_dist.corpus.audio import MediaError, read_audio
from aphasia_dist.corpus.decoding import MAX_MEDIA_HOURS
from aphasia_dist.corpus.folders import files_under
from aphasia_dist.problems import UserError
from tests.forms.readers import CHAT, READERS

MEMORY_CAP_BYTES = 1_000_000_000
HEADER = ["audio", "speaker", "text"]


def text(content):
    return lambda path: path.write_text(content(), encoding="utf-8")


def in_chat(line):
    return text(lambda: CHAT.replace("@End", f"{line()}\n@End"))


def hollow(megabytes):
    def write(path):
        with path.open("wb") as file:
            file.truncate(megabytes * 10**6 + 1)

    return write


def stray_cell(path):
    with xlsxwriter.Workbook(path) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, HEADER)
        sheet.write("XFD1048576", "x")


def one_text_filled_down(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 9_000)


def packed_spaces(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 257 * 10**6)


# The reader, the file's suffix, what writes it, and the cause that is named.
PAST_LIMITS = {
    "a huge transcript": ("chat", ".cha", hollow(32), "limit of 32 MB"),
    "a huge table": ("corpus", ".csv", hollow(256), "limit of 256 MB"),
    "a huge lexicon": ("lexicon", ".txt", hollow(200), "limit of 200 MB"),
    "huge settings": ("settings", ".toml", hollow(1), "limit of 1 MB"),
    "only line ends": ("chat", ".cha", text(lambda: "\n" * 10**6), "limit of 640,000 lines"),
    "a long utterance": ("chat", ".cha", in_chat(lambda: "*PAR:" + " a" * 10**6), "50,000 char"),
    "a long header": (
        "chat",
        ".cha",
        in_chat(lambda: "@Participants:" + "a b," * 10**6),
        "500,000",
    ),
    "deep groups": ("chat", ".cha", in_chat(lambda: "*PAR:\t" + "<" * 40_000), "20 deep"),
    "many codes": ("chat", ".cha", in_chat(lambda: "*PAR:\ta" + " [*]" * 9_000), "20 codes"),
    "repeats": ("chat", ".cha", in_chat(lambda: "*PAR:\t<a [x 900]> [x 999999]"), "2,000 char"),
    "a long row": ("corpus", ".csv", text(lambda: "," * 10**7), "1,000,000 characters"),
    "a long entry": ("lexicon", ".txt", text(lambda: "a " + "1" * 10**6), "2,000 characters"),
    "deep settings": ("settings", ".toml", text(lambda: "a = " + "[" * 9_000), "nested too deep"),
    "open quotes": (
        *("corpus", ".csv"),
        text(lambda: ",".join(HEADER) + "\n" + 'a",b,"c\n' * 5_000),
        "quotation marks are unpaired",
    ),
    "a stray cell": ("corpus", ".xlsx", stray_cell, "reaches to XFD1048576"),
    "one text filled down": ("corpus", ".xlsx", one_text_filled_down, "256 MB of text"),
    "a zip bomb": ("corpus", ".xlsx", packed_spaces, "unpacks to over 256 MB"),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_what_is_past_a_limit_is_refused_quickly(tmp_path, case):
    reader, suffix, write, cause = PAST_LIMITS[case]
    write(path := tmp_path / f"a{suffix}")
    began, told = time.process_time(), []
    try:
        READERS[reader].read(path, told)
    except UserError as error:
        told.append(error)
    assert time.process_time() - began < 2
    assert str(path) in str(told[0]) and cause in str(told[0])


def silence(path, hours):
    """A file that takes no room on the disk."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, 8_000, 0, "NONE", ""))
    size = round(hours * 3600 * 8_000)
    path.write_bytes(path.read_bytes()[:40] + size.to_bytes(4, "little"))
    os.truncate(path, 44 + size)
    return path


def test_links_in_a_circle_end(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/a.cha").write_text(CHAT, encoding="utf-8")
    for name, target in {"up": "..", "here": ".", "b.cha": "b.cha", "loop": "loop"}.items():
        (tmp_path / "site" / name).symlink_to(target)
    assert [path.name for path in files_under(tmp_path, [".cha"], [])] == ["a.cha", "b.cha"]
    recordings = READERS["chat"].read(tmp_path, problems := [])
    assert [each.name for each in recordings] == ["a"]
    assert [each.file for each in problems] == [str(tmp_path / "site/b.cha")]


def capped(*arguments):
    """Run Python with a cap on its data. Libraries reserve addresses that they never use."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))

    command = [sys.executable, *map(str, arguments)]
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS"], "1")
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=cap, env=os.environ | threads
    )
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [c for c in PAST_LIMITS if PAST_LIMITS[c][0] in ("chat", "corpus")]
)
def test_the_command_names_the_limit_under_a_memory_cap(tmp_path, case):
    _, suffix, write, cause = PAST_LIMITS[case]
    write(path := tmp_path / f"a{suffix}")
    printed = capped("-m", "aphasia_dist", "inspect", path, "--out", tmp_path / "out")
    problems = tmp_path / "out/problems.csv"
    assert "Traceback" not in printed
    assert cause in printed or cause in problems.read_text(encoding="utf-8")


@pytest.mark.slow
def test_long_media_is_refused_without_decoding_it(tmp_path):
    path = silence(tmp_path / "a.wav", MAX_MEDIA_HOURS + 0.1)
    with pytest.raises(MediaError, match="longer than the limit"):
        read_audio(path)
    code = f"from aphasia_dist.corpus.audio import *; read_audio(Path({str(path)!r}))"
    assert "longer than the limit" in capped("-c", code)


@pytest.mark.slow
def test_a_hundred_thousand_utterances_fit_under_the_cap(tmp_path):
    head, start, rest = CHAT.partition("*INV")
    (tmp_path / "corpus").mkdir()
    for person in range(500):
        body = (start + rest.removesuffix("@End\n")) * 67
        (tmp_path / f"corpus/p{person}a.cha").write_text(f"{head}{body}@End\n", encoding="utf-8")
    printed = capped(
        "-m", "aphasia_dist", "inspect", tmp_path / "corpus", "--out", tmp_path / "out"
    )
    assert "Utterances: 100,500" in printed
