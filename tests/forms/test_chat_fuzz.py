"""Damaged transcripts go through all our CHAT code: reading, counting, scoring and both writers."""

import os
import time
from random import Random

import pytest

from aphasia_dist.alignment.transcript import Transcript
from aphasia_dist.asr.chat_output import chat_text
from aphasia_dist.asr.transcription_job import Line
from aphasia_dist.corpus.chat import read_chat
from aphasia_dist.corpus.main_tier import MAX_CHARACTERS
from aphasia_dist.corpus.verbatim import verbatim
from aphasia_dist.discourse.mor import mor_tags
from aphasia_dist.discourse.utterances import counted
from aphasia_dist.metrics.references import Reference
from tests.forms.readers import CHAT

MUTANTS = int(os.environ.get("FUZZ_MUTANTS", 300))
SCRAPS = [
    *"<>[]()&+@$%*:;,|_-=/.?!~^#0 \t\n\r\x15\x0b\x1c\x85\0•“”‹›⌈⌉↫°é\u0301\ufeff\u2028中٣²İ",
    *("[/]", "[//]", "[x 3]", "[x 900]", "[: a b]", "[= a]", "[* s:r]", "[+ exc]", "[e]", "(.)"),
    *("xxx", "x@n", "&-", "&=", "0the", "+...", "+,", "\x151_2\x15", "9" * 30, "n|a~v|b"),
    *("\n*PAR:\t", "\n%mor:\t", "\n%wor:\t", "\n%gra:\t", "\n\t", "\n@Begin\n", "\n@End\n"),
    *(f"\n@{name}:\t" for name in ("ID", "Participants", "Media", "Languages", "Date", "Bg", "Eg")),
]
SEED = CHAT.replace("%com:\tpoints", "%mor:\tdet|the n|boy cop|be~neg|not prep|on det|the n|ball .")


def mutant(text, random):
    for _ in range(random.randint(1, 8)):
        at, other = random.randrange(len(text) + 1), random.randrange(len(text) + 1)
        piece = random.choice(["", random.choice(SCRAPS), random.choice(SCRAPS), text[other:][:30]])
        text = text[:at] + piece + text[at + random.choice([0, 0, 1, 5]) :]
    return text


def said(recording):
    return [(u.speaker, u.text, u.target, u.task) for u in recording.utterances]


def exercise(path, text):
    path.write_bytes(text.encode())
    if not (recording := read_chat(path, "a", [])):
        return
    for _, each in verbatim([recording]):
        Reference.of(each.text, each.errors, recording.languages)
    for each in recording.utterances:
        assert all(
            0 <= error.first <= error.stop <= len(each.text.split()) for error in each.errors
        )
        counted(each, False)
        mor_tags(each.tiers.mor or "", each.tiers.gra)

    spans = {each.line: (float(n), n + 0.5) for n, each in enumerate(recording.utterances)}
    path.write_bytes(Transcript(recording).with_bullets(spans).encode())
    aligned = read_chat(path, "a", [])
    assert said(aligned) == said(recording)
    assert [(each.start, each.end) for each in aligned.utterances] == list(spans.values())

    lines = [Line(u.id, u.start, u.end, u.text[:1000], 0) for u in aligned.utterances]
    path.write_bytes(chat_text(aligned, path.stem, lines, "model", "en").encode())
    again = read_chat(path, "a", problems := [])
    assert problems == []
    assert [(u.speaker, u.start) for u in again.utterances] == [
        (u.speaker, u.start) for u in aligned.utterances
    ]


def fuzz(path, seeds):
    for number in range(MUTANTS):
        text = mutant(seeds[number % len(seeds)], Random(number))
        try:
            exercise(path, text)
        except BaseException as error:
            error.add_note(f"mutant {number}: {text!r}")
            raise


def test_mutants_of_a_transcript(tmp_path):
    fuzz(tmp_path / "a.cha", [SEED])


@pytest.mark.parametrize("tier", ["one \x151_2\x15two .", "one . \x151_2\n\t\x15", "one . •1_2\0•"])
def test_align_takes_out_a_bullet_wherever_it_stands(tmp_path, tier):
    exercise(tmp_path / "a.cha", SEED.replace("@End", f"*PAR:\t{tier}\n@End"))


def test_mutants_of_the_reference_files(tmp_path, shared):
    folders = shared / "data/chat-reference", shared / "cases/chat"
    files = sorted(path for folder in folders for path in folder.rglob("*.cha"))
    fuzz(tmp_path / "a.cha", [path.read_text(encoding="utf-8")[:3000] for path in files])


PLACES = ["*PAR:\t{} .", "*PAR:\ta{}b .", "*PAR:\t<{0}> [/] a [{0}] .", "*PAR:\ta .\n%mor:\tn|{}"]
PLACES += ["@ID:\teng|a|PAR|{0}|||||||", "@Participants:\t{}", "@Media:\t{}", "@Bg:\t{}"]
RUNS = [
    " ",
    "a ",
    "(",
    "/",
    "+",
    "-A",
    "1",
    "a.",
    "0",
    "[* p]",
    "<a>",
    "↫",
    "“",
    "\u0301\u0323",
    ", ",
]


@pytest.mark.parametrize("run", [" ", *(pytest.param(r, marks=pytest.mark.slow) for r in RUNS[1:])])
def test_no_long_run_takes_quadratic_time(tmp_path, run):
    """A regex that tried every start of the run would take several seconds."""
    for place in PLACES:
        line = place.format(run * ((MAX_CHARACTERS - 50) // len(run) // place.count("{")))
        began = time.process_time()
        exercise(tmp_path / "a.cha", SEED.replace("@End", f"{line}\n@End"))
        assert time.process_time() - began < 1.5, place
