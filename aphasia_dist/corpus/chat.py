"""A CHAT transcript as a recording. A line that cannot be read costs only itself."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from aphasia_dist.corpus.chat_headers import read_headers
from aphasia_dist.corpus.main_tier import MalformedTier, parse_main_tier
from aphasia_dist.corpus.mor_pairing import unpaired
from aphasia_dist.corpus.names import utterance_id
from aphasia_dist.corpus.people import person_and_visit
from aphasia_dist.corpus.records import ChatTiers, Recording, Utterance
from aphasia_dist.corpus.tasks import Gems
from aphasia_dist.corpus.tiers import Report, Tier, join_tiers
from aphasia_dist.problems import Problem
from aphasia_dist.text_files import UnreadableFile, read_lines

MAX_MEGABYTES = 32

Dependents = dict[int, dict[str, Tier]]  # by the line of their utterance, then by label

_SPEAKER_LABEL = re.compile(r"\*[\w+'-]{1,12}")
_KEPT_TIERS = ("%mor", "%gra", "%wor")
# The comments by which `aphasia transcribe` and Batchalign mark what no person has checked.
_AUTOMATIC = re.compile(
    r"(?i)Automatic transcript by aphasia-dist with (.+); not checked|Unchecked output of ASR model"
)


def read_chat(path: Path, name: str, problems: list[Problem]) -> Recording | None:
    """The recording, without its media, or None if nothing of the file can be read."""

    def report(line: int | None, cause: str) -> None:
        problems.append(Problem(str(path), line, cause))

    try:
        lines = read_lines(path, MAX_MEGABYTES)
    except UnreadableFile as error:
        problems.append(error.problem)
        return None
    if not any(line.lstrip().startswith(("@", "*")) for line in lines):
        report(None, "not a CHAT transcript: no line starts with @ or *" if lines else "empty file")
        return None
    tiers = list(_first_transcript(join_tiers(lines, report), report))
    turns = Counter(speaker for tier in tiers if (speaker := _speaker(tier)))
    if not any(tier.label == "@end" for tier in tiers):
        report(len(lines), "there is no @End: the file may be cut short")

    participant, fields = read_headers(tiers, turns, report)
    dependents = _dependent_tiers(tiers)
    utterances = list(_utterances(tiers, dependents, name, participant, report))
    _check_morphology(utterances, dependents, report)
    person, visit = person_and_visit(path.stem)
    return Recording(
        name=name,
        person=person,
        visit=visit,
        source=path,
        media=None,
        utterances=tuple(utterances),
        recognizer=_recognizer(tiers),
        **fields,
    )


def _first_transcript(tiers: Iterator[Tier], report: Report) -> Iterator[Tier]:
    """Files that were joined would give one person the speech of several."""
    has_speech = False
    for tier in tiers:
        if has_speech and tier.label == "@begin":
            report(tier.line, "another transcript begins here, and is left out: give it a file")
            return
        has_speech |= tier.label.startswith("*")
        yield tier


def _speaker(tier: Tier) -> str | None:
    is_main_tier = tier.content is not None and _SPEAKER_LABEL.fullmatch(tier.label)
    return tier.label[1:].upper() if is_main_tier else None


def _recognizer(tiers: Sequence[Tier]) -> str | None:
    for tier in tiers:
        if tier.label == "@comment" and (match := _AUTOMATIC.search((tier.content or "")[:1000])):
            return match[1] or "Batchalign"
    return None


def _dependent_tiers(tiers: Sequence[Tier]) -> Dependents:
    found: Dependents = {}
    line = 0
    for tier in tiers:
        if tier.label in _KEPT_TIERS and tier.content:
            found.setdefault(line, {}).setdefault(tier.label, tier)
        elif tier.label.startswith("*"):
            line = tier.line
    return found


def _utterances(
    tiers: Sequence[Tier],
    dependents: Dependents,
    name: str,
    participant: str | None,
    report: Report,
) -> Iterator[Utterance]:
    gems = Gems(report)
    position = last_read = 0
    for tier in tiers:
        if tier.label in Gems.LABELS:
            gems.follow(tier)
        if not tier.label.startswith("*"):
            continue
        position += 1  # broken lines count, so that mending one changes no other id
        try:
            if not (speaker := _speaker(tier)):
                raise MalformedTier("the line does not start with a speaker's code and a colon")
            parsed = parse_main_tier(tier.content or "")
        except MalformedTier as error:
            report(tier.line, f"{error}; the utterance is left out")
            continue
        bullets = parsed.bullets_ms
        if any(end < start for start, end in bullets):
            report(tier.line, "a time bullet ends before it starts; the utterance is kept untimed")
            bullets = []
        mor = gra = wor = None
        if own := dependents.get(tier.line):
            mor, gra, wor = [own[label].content if label in own else None for label in _KEPT_TIERS]
        yield Utterance(
            id=utterance_id(name, position),
            line=tier.line,
            speaker=speaker,
            is_participant=speaker == participant,
            text=" ".join(parsed.said),
            target=" ".join(parsed.meant),
            start=min(start for start, _ in bullets) / 1000 if bullets else None,
            end=max(end for _, end in bullets) / 1000 if bullets else None,
            task=gems.task,
            errors=tuple(parsed.errors),
            postcodes=tuple(parsed.postcodes),
            has_unintelligible=parsed.has_unintelligible,
            tiers=ChatTiers(
                tier.content or "", mor, gra, wor, follows_broken=position > last_read + 1
            ),
        )
        last_read = position


def _check_morphology(utterances: list[Utterance], dependents: Dependents, report: Report) -> None:
    """Report and mark each `%mor` tier that does not fit its utterance."""
    tiers = {index: each.tiers for index, each in enumerate(utterances) if each.tiers}
    for index in unpaired(tiers):
        cause = "%mor and its utterance differ in word count; the utterance is kept"
        report(dependents[utterances[index].line]["%mor"].line, cause)
        utterances[index] = replace(utterances[index], tiers=tiers[index]._replace(mor_fits=False))
