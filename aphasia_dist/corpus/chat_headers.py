"""Who speaks in a CHAT file, and what its headers say of the participant."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pylangacq

from aphasia_dist.corpus.dates import parse_date
from aphasia_dist.corpus.languages import iso_code
from aphasia_dist.corpus.tiers import MAX_CHARACTERS, Report, Tier
from aphasia_dist.corpus.values import BadValue, parse_age, parse_aq, parse_label, parse_sex
from aphasia_dist.problems import UserError

PARTICIPANT_CODES = ("PAR", "CHI")
PARTICIPANT_ROLES = ("participant", "target_adult", "target_child", "subject", "patient", "child")
EXAMINER_ROLES = ("investigator", "clinician", "therapist")


def read_headers(
    tiers: Sequence[Tier], turns: Counter[str], report: Report
) -> tuple[str | None, dict[str, Any]]:
    """The participant's code, and the fields of `Recording` that the headers give.

    `turns` counts each speaker's utterances.
    """
    labels = ("@Participants", "@ID", "@Languages", "@Media", "@Date")
    found = {each: [t for t in tiers if t.label == each.lower() and t.content] for each in labels}
    ids = [tier for tier in found["@ID"] if _has_ten_fields(tier, report)]
    listed = ",".join(tier.content or "" for tier in found["@Participants"])
    # pylangacq drops an @ID before @Participants, and crashes on a second @Participants.
    # It also pairs the two only where a code has the same letter case.
    headers = _parse(
        ("@Participants", listed[:MAX_CHARACTERS].upper()),
        *(("@ID", _with_capital_code(tier)) for tier in ids),
        *(("@Media", tier.content) for tier in found["@Media"][:1]),
    )
    declared = {each.code.upper(): each for each in headers.participants}
    if undeclared := turns.keys() - declared.keys():
        first_lines = {tier.label.upper(): tier.line for tier in reversed(tiers)}
        for code in undeclared:
            cause = f"speaker '{code}' is not in @Participants; the utterances are kept"
            report(first_lines[f"*{code}"], cause)

    fields: dict[str, Any] = {
        "languages": _languages(found["@Languages"][0], report) if found["@Languages"] else (),
        "media_name": ((headers.media or {}).get("filename") or "").strip('"') or None,
        "date": _date(found["@Date"][0], report) if found["@Date"] else None,
    }
    roles = dict.fromkeys(turns, "") | {code: each.role.lower() for code, each in declared.items()}
    participant = _participant(roles, turns)
    for tier in ids:
        _, _, code, age, *_ = _id_fields(tier)
        if code.upper() == participant and participant in declared:
            fields |= _describe(declared[participant], age, tier.line, report)
    return participant, fields


def _id_fields(tier: Tier) -> list[str]:
    return [part.strip() for part in (tier.content or "").split("|")]


def _with_capital_code(tier: Tier) -> str:
    language, corpus, code, *rest = _id_fields(tier)
    return "|".join([language, corpus, code.upper(), *rest])


def _has_ten_fields(tier: Tier, report: Report) -> bool:
    fields = _id_fields(tier)
    if len(fields) < 10 or any(fields[10:]):
        report(tier.line, "@ID does not have ten fields, and is not used")
        return False
    return True


def _parse(*headers: tuple[str, str | None]) -> pylangacq.Headers:
    text = "".join(f"{label}:\t{content}\n" for label, content in headers if content)
    return pylangacq.CHAT.from_strs([f"@Begin\n{text}"], parallel=False, strict=False).headers()[0]


def _participant(roles: dict[str, str], turns: Counter[str]) -> str | None:
    """PAR, else CHI, else by role. Among equals it is the one who speaks most."""
    choices = [[code] for code in PARTICIPANT_CODES if code in roles]
    choices += [[code for code in roles if roles[code] == role] for role in PARTICIPANT_ROLES]
    choices += [[code for code in roles if code != "INV" and roles[code] not in EXAMINER_ROLES]]
    return next((max(codes, key=turns.__getitem__) for codes in choices if codes), None)


def _languages(tier: Tier, report: Report) -> tuple[str, ...]:
    codes = []
    for written in re.findall(r"[^\s,;]+", (tier.content or "")[:1000]):
        try:
            codes.append(iso_code(written))
        except UserError as error:
            report(tier.line, f"@Languages: {error}")
            codes.append(written.lower())  # so that `Spanish` is never scored as English
    return tuple(filter(None, codes))


def _date(tier: Tier, report: Report) -> datetime.date | None:
    try:
        return parse_date(tier.content or "", None)
    except BadValue as error:
        report(tier.line, f"@Date: {error}, and is not used")
        return None


def _describe(
    speaker: pylangacq.Participant, written_age: str, line: int, report: Report
) -> dict[str, Any]:
    age = str(round(speaker.age.in_months() / 12, 2)) if speaker.age else written_age
    # Other banks keep notes in the field where AphasiaBank keeps the AQ.
    custom = speaker.custom if any(map(str.isdigit, speaker.custom or "")) else None
    fields = {}
    for name, parse, written in (
        ("aq", parse_aq, custom),
        ("age_years", parse_age, age),
        ("sex", parse_sex, speaker.sex),
        ("aphasia_type", parse_label, speaker.group),
        ("site", parse_label, speaker.corpus),
    ):
        try:
            fields[name] = parse(written or "")
        except BadValue as error:
            report(line, f"@ID: {error}, and is not used")
    return fields
