"""`aphasia ratings sheets`: a blinded sample of a benchmark, as a workbook and as a page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.digests import file_digest
from aphasia_dist.extras import require
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.ratings.forms import forms, styles_differ
from aphasia_dist.ratings.key import KEY_FILE, draw_name, key_table, set_earlier_key_aside
from aphasia_dist.ratings.sampling import by_utterance, shuffled, stratified
from aphasia_dist.ratings.scale import DIMENSIONS
from aphasia_dist.ratings.sounds import SOUND_FORMAT, Mp3Job, clips_of
from aphasia_dist.ratings.tables import rating_sheets
from aphasia_dist.ratings.transcripts import BENCHMARK_TABLE, Transcript, read_transcripts
from aphasia_dist.reports.rating_page import write_page
from aphasia_dist.reports.ratings import refuse_another_report, write_sheets_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.settings.ratings import RatingsSheetsSettings
from aphasia_dist.workflows.media_work import MediaPlan, find_once, keyed_by
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record

FOR_RATERS = "for_raters"
WORKBOOK, PAGE = f"{FOR_RATERS}/ratings.xlsx", f"{FOR_RATERS}/ratings.html"
RESULTS = (KEY_FILE, WORKBOOK, PAGE, "problems.csv", "run.json", "report.html")
MAX_HOURS = 3  # of sound: some 70 MB of page
MAX_ITEMS = 5000  # a page of more is slow to open
TELLING = "\nOnly some models write capitals or punctuation: --plain hides that from raters."


def ratings_sheets(settings: RatingsSheetsSettings) -> Outcome:
    require("xlsxwriter", extra="clinical", purpose="writing rating sheets")
    from aphasia_dist.reports.rating_workbook import write_workbook

    out, source = settings.out, _benchmark_table(settings.benchmark)
    refuse_to_overwrite(out, RESULTS, [source])
    refuse_another_report(out, [BENCHMARK_TABLE, "human_scores.csv"])
    _refuse_to_replace_scores(out / WORKBOOK)
    problems: list[Problem] = []
    utterances = by_utterance(read_transcripts(source, problems), problems)
    if not utterances:
        raise nothing_usable(out, "no utterance has a transcript from every model", problems)
    random = Random(settings.seed)
    drawn = stratified(utterances, settings.per_model, random)
    items = shuffled(drawn, random)
    if len(items) > MAX_ITEMS:
        raise UserError(
            f"{len(items):,} items are over the limit of {MAX_ITEMS:,}: lower --per-model"
        )
    draw = draw_name(items, settings.plain)
    key = key_table(items, draw, problems)
    mp3s = _sounds([each[0] for each in drawn], out, problems) if settings.audio else {}
    shown = forms(key, mp3s, with_reference=settings.reference, is_plain=settings.plain)

    set_earlier_key_aside(out, draw)
    write_csv(out / KEY_FILE, key)
    write_workbook(out / WORKBOOK, shown)
    write_page(out / PAGE, draw, shown, mp3s.values())
    write_problems(out, problems)
    record = write_run_record(settings, {source: file_digest(source)})
    is_telling = not settings.plain and styles_differ(key)
    available = [each[0] for each in utterances]
    write_sheets_report(out, record, key, available, len(mp3s), is_telling, problems)
    return Outcome(
        f"Items: {len(items):,}, of {len(drawn):,} utterances ({len(mp3s):,} with sound). "
        f"Send {out / FOR_RATERS} to each rater, and keep {out / KEY_FILE} from them."
        + " For sound, the benchmark must find its audio: see its --media."
        * (settings.audio and not mp3s)
        + (TELLING if is_telling else ""),
        problems,
    )


def _sounds(utterances: Sequence[Transcript], out: Path, problems: list[Problem]) -> dict[str, str]:
    """By id, an MP3 in base64 for each utterance that has usable audio."""
    by_id, folder, own = {each["id"]: each for each in utterances}, out / ".mp3s", list[Problem]()
    plan = MediaPlan.of(clips_of(by_id, problems), keyed_by(SOUND_FORMAT), folder, own)
    if sum(work.seconds for work in plan.works.values()) > MAX_HOURS * 3600:
        raise UserError(
            f"the sample has over {MAX_HOURS} hours of sound, the limit for a page: "
            "lower --per-model, or give --no-audio"
        )
    found, here = dict[str, str](), NetworkSettings(runner="process")
    for mp3s, faults in find_once(Mp3Job(), plan, folder, here, [], own).values():
        found |= mp3s
        own += [by_id[id].problem(cause) for id, cause in faults.items()]
    for each in own:
        cause = each.problem.replace("; left out", "; it is rated without sound")
        cause = cause.replace("recording left out", "its utterances are rated without sound")
        problems.append(replace(each, problem=cause))
    return found


def _benchmark_table(place: Path) -> Path:
    table = place / BENCHMARK_TABLE if place.is_dir() else place
    if not table.exists():
        raise UserError(f"{table} does not exist: give the --out of `aphasia benchmark`")
    return table


def _refuse_to_replace_scores(workbook: Path) -> None:
    rows = (row for sheet in rating_sheets(workbook, []) for row in sheet.rows)
    if any(row[name] for row in rows for name in (*DIMENSIONS, "note")):
        raise UserError(f"{workbook} has been filled in: move it, or choose another --out")
