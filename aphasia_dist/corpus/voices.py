"""Keeping the speech that a recognizer is to hear: `--tier` and `--language`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from aphasia_dist.corpus.languages import is_in_language, iso_code, short_code
from aphasia_dist.corpus.records import Recording, Utterance
from aphasia_dist.problems import Problem, UserError


def of_tiers(recordings: Sequence[Recording], tiers: Sequence[str]) -> list[Recording]:
    """The recordings, in which just the chosen speakers count as the participant."""
    if not tiers:
        return list(recordings)
    wanted = {tier.strip("*: ").upper() for each in tiers for tier in each.split(",")}
    codes = {u.speaker.upper() for each in recordings for u in each.utterances}
    if codes and (unknown := wanted - codes - {"ALL", "PARTICIPANT"}):
        listed = ", ".join(sorted(codes))
        raise UserError(f"--tier {min(unknown)} matches nobody; the corpus has: {listed}")

    def marked(utterance: Utterance) -> Utterance:
        names = {"ALL", utterance.speaker.upper(), "PARTICIPANT" * utterance.is_participant}
        return replace(utterance, is_participant=bool(names & wanted - {""}))

    return [replace(each, utterances=tuple(map(marked, each.utterances))) for each in recordings]


def in_one_language(
    recordings: Sequence[Recording], asked: str | None, problems: list[Problem]
) -> tuple[list[Recording], str | None]:
    """Those in the language asked for, or else in the commonest, and its BCP 47 code if known."""
    main = Counter(each.languages[0] for each in recordings if each.languages)
    commonest = next((code for code, _ in main.most_common() if short_code(code)), "")
    language = iso_code(asked) if asked else commonest
    if asked and not short_code(language):
        raise UserError(f"--language takes a code such as en or eng, not '{asked}'")
    kept = []
    for each in recordings:
        if is_in_language(each, language):
            kept.append(each)
        else:
            cause = f"the language is '{each.languages[0]}', not '{language}'"
            problems.append(Problem(str(each.source), None, f"{cause}; left out (see --language)"))
    return kept, short_code(language)
