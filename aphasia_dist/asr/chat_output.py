"""Recognized speech as a CHAT transcript."""

import re
from collections.abc import Sequence

import langcodes

from aphasia_dist.asr.transcription_job import Line
from aphasia_dist.corpus.media_links import bullet, media_header
from aphasia_dist.corpus.names import unique_names
from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.words import UNINTELLIGIBLE, read_chat_word
from aphasia_dist.metrics.normaliser import FILLERS, token_words

ROLES = {"PAR": "Participant", "INV": "Investigator", "CHI": "Target_Child", "MOT": "Mother"}


def speaker_codes(recording: Recording) -> dict[str, str]:
    """By utterance. A table names people, where CHAT has codes."""
    has_codes = recording.is_chat or recording.is_bare
    return {u.id: u.speaker if has_codes else "PAR" for u in recording.utterances}


def file_stems(recordings: Sequence[Recording]) -> dict[str, str]:
    """By recording. Each must also stand in `@Media`, where a comma would end it."""
    options = [[_field(each.name.replace(",", "_")) or "_"] for each in recordings]
    return dict(zip((each.name for each in recordings), unique_names(options), strict=True))


def chat_text(
    recording: Recording, stem: str, lines: Sequence[Line], model: str, language: str | None
) -> str:
    """`recording` has an utterance for each line, and its own participant."""
    codes, tasks = speaker_codes(recording), {u.id: u.task for u in recording.utterances}
    tiers, task = [], None
    for line in sorted(lines, key=lambda each: each.start):
        if tasks[line.id] != task:
            tiers += [f"@Eg:\t{_field(task)}"] * bool(task)
            task = tasks[line.id]
            tiers += [f"@Bg:\t{_field(task)}"] * bool(task)
        words = " ".join(filter(None, map(_chat_word, line.text.split()))) or "0"
        tiers.append(f"*{codes[line.id]}:\t{words} . {bullet(line.start, line.end)}")
    tiers += [f"@Eg:\t{_field(task)}"] * bool(task)
    speakers = list(dict.fromkeys(codes[line.id] for line in lines)) or ["PAR"]
    if recording.is_bare:
        speakers.sort(key=lambda code: code != "PAR")
    headers = _headers(recording, stem, speakers, langcodes.get(language or "en").to_alpha3())
    origin = f"Automatic transcript by aphasia-dist with {_field(model)}; not checked by a person"
    return "\n".join(["@UTF8", "@Begin", *headers, f"@Comment:\t{origin}", *tiers, "@End\n"])


def _headers(recording: Recording, stem: str, speakers: Sequence[str], language: str) -> list[str]:
    codes = speaker_codes(recording)
    own = next((codes[u.id] for u in recording.utterances if u.is_participant), "PAR")
    roles = {
        code: ROLES.get(code, "Participant" if code == own else "Unidentified") for code in speakers
    }
    headers = [
        f"@Languages:\t{language}",
        "@Participants:\t" + ", ".join(f"{code} {role}" for code, role in roles.items()),
    ]
    for code, role in roles.items():
        age, sex, group, aq = _details(recording) if code == own else [""] * 4
        site = _field(recording.site) or "unknown"
        headers.append(f"@ID:\t{language}|{site}|{code}|{age}|{sex}|{group}||{role}||{aq}|")
    media = recording.media or recording.source
    headers.append(media_header(stem, media))  # CHAT demands the transcript's own name
    if stem != media.stem:
        headers.append(f"@Comment:\tThe media file was named {_field(media.name)}")
    if recording.date:
        headers.append(f"@Date:\t{recording.date.strftime('%d-%b-%Y').upper()}")
    return headers


def _details(recording: Recording) -> list[str]:
    age = ""
    if recording.age_years is not None:
        age = "{};{:02}.".format(*divmod(round(12 * recording.age_years), 12))
    aq = "" if recording.aq is None else f"{recording.aq:g}"
    return [age, _field(recording.sex), _field(recording.aphasia_type), aq]


def _field(text: str | None) -> str:
    return re.sub(r"[\s|\x00-\x1f]+", " ", text or "").strip()


def _chat_word(word: str) -> str:
    """Without anything that CHAT would read as a code."""
    if word in UNINTELLIGIBLE:
        return word
    if FILLERS.intersection(token_words(word)) and word.isalpha():
        return f"&-{word}"
    return " ".join(read_chat_word(re.sub(r"[@$&()]", " ", word).lstrip("+")).said)
