"""`aphasia align`: CHAT transcripts in, copies with time bullets out."""

import dataclasses
import shlex
from collections.abc import Sequence
from pathlib import Path

from aphasia_dist.acoustic.checkpoint import HYBRID, find_ctc_checkpoint
from aphasia_dist.acoustic.units import read_units
from aphasia_dist.alignment.copies import copy_paths, shared_folder
from aphasia_dist.alignment.job import AlignmentJob
from aphasia_dist.alignment.results import Aligned, timings_table, words_table
from aphasia_dist.alignment.script import scripts_of
from aphasia_dist.alignment.timing import Timing
from aphasia_dist.alignment.transcript import Transcript
from aphasia_dist.corpus.chat import read_chat
from aphasia_dist.corpus.languages import is_in_language, iso_code
from aphasia_dist.corpus.overwriting import refuse_out_in_corpus, refuse_to_overwrite
from aphasia_dist.corpus.own_files import write_own
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.records import CHAT_SUFFIX, Recording
from aphasia_dist.digests import file_digest
from aphasia_dist.problems import Problem, UserError
from aphasia_dist.reports.alignment import alignment_view
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.settings.align import AlignSettings
from aphasia_dist.workflows.media_work import MediaPlan, find_once, keyed_by
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record

RESULTS = ("words.csv", "timings.csv", "problems.csv", "run.json", "report.html")
TIMINGS = ".timings"
MAX_WORDS = 100_000  # of one transcript: more than anyone says in the longest media


def align(settings: AlignSettings) -> Outcome:
    _check_inputs(settings)
    out = settings.out
    with lease(out):
        corpus = read_corpus(settings)
        problems = list(corpus.problems)
        if not corpus.recordings:
            raise nothing_usable(out, "the corpus has no recordings", problems)
        paths = copy_paths(settings.corpus, corpus.recordings)
        inputs = [*corpus.sources, *filter(None, [settings.lexicon])]
        refuse_to_overwrite(out, [*RESULTS, *map(str, paths)], inputs)
        digests = {path: file_digest(path) for path in inputs}
        transcripts = [Transcript(_whole(each, settings)) for each in corpus.recordings]
        usable = [each for each in transcripts if _is_usable(each.recording, settings, problems)]
        if not usable:
            raise nothing_usable(out, "no transcript can be aligned", problems)
        results = _run(usable, settings, digests, problems)
        problems += [problem for each in results for problem in each.problems()]
        if not any(timing.span for each in results for timing in each.timings):
            raise nothing_usable(out, "no utterance could be given times", problems)

        # A transcript that got no times is copied too, so that the corpus stays whole.
        timed = {each.transcript: each.copy() for each in results}
        copies = (timed.get(each) or each.with_bullets({}) for each in transcripts)
        write_own(out, dict(zip(paths, copies, strict=True)), problems)
        timings = timings_table(results)
        write_csv(out / "timings.csv", timings)
        write_csv(out / "words.csv", words_table(results))
        write_problems(out, problems)
        media = shared_folder([each.recording.media for each in usable if each.recording.media])
        as_corpus = shlex.join([str(out), "--media", str(settings.media or media)])
        view = alignment_view(results, transcripts)
        record = write_run_record(settings, digests)
        write_report(
            out,
            "align.html",
            record=record,
            view=view,
            as_corpus=as_corpus,
            causes=causes(problems),
        )
    headline = (
        f"Utterances: {view.timed:,} timed, {view.kept:,} kept their bullets, "
        f"{view.untimed:,} untimed. Transcripts: {len(paths):,}.\n"
        f"Give other commands: {as_corpus}"
    )
    return Outcome(headline, problems)


def _check_inputs(settings: AlignSettings) -> None:
    for path in settings.corpus:
        if path.is_file() and path.suffix.lower() != CHAT_SUFFIX:
            raise UserError(f"{path} is not a CHAT transcript: give .cha files, or their folder")
    refuse_out_in_corpus(settings.out, settings.corpus)


def _whole(recording: Recording, settings: AlignSettings) -> Recording:
    """With the utterances of every task, which fix where those of one task lie."""
    again = read_chat(recording.source, recording.name, []) if settings.task else None
    return dataclasses.replace(recording, utterances=(again or recording).utterances)


def _is_usable(recording: Recording, settings: AlignSettings, problems: list[Problem]) -> bool:
    if not recording.utterances:
        cause = "the transcript has no utterances"
    elif sum(len(each.text.split()) for each in recording.utterances) > MAX_WORDS:
        cause = f"the transcript is over the limit of {MAX_WORDS:,} words"
    elif not is_in_language(recording, iso_code(settings.language)):
        cause = f"the language is '{recording.languages[0]}', but --language '{settings.language}'"
    elif recording.media is None:
        cause = f"media '{recording.media_name or recording.name}' not found (see --media)"
    else:
        return True
    problems.append(Problem(str(recording.source), None, f"{cause}; it gets no times"))
    return False


def _run(
    transcripts: Sequence[Transcript],
    settings: AlignSettings,
    digests: dict[Path, str],
    problems: list[Problem],
) -> list[Aligned]:
    """Align what has changed since the last run. The media's digests join `digests`."""
    checkpoint = find_ctc_checkpoint(settings.recognizer)
    if checkpoint.family == HYBRID:
        raise UserError(f"'{checkpoint.name}' is a hybrid: align needs a CTC recognizer")
    own = checkpoint.has_phones and checkpoint.config["phones"]["language"]
    if own and own != iso_code(settings.language):
        raise UserError(
            f"the recognizer's language is '{own}', not '{settings.language}' (see --language)"
        )
    units, out = read_units(checkpoint), settings.out
    job = AlignmentJob.of(checkpoint, units, settings)
    scripts = scripts_of(transcripts, units, settings.lexicon, not settings.replace_bullets)
    media = [(each.recording.media or Path()).absolute() for each in transcripts]
    heard = MediaPlan.of({path: [] for path in media}, keyed_by(), out / TIMINGS, problems)
    digests |= heard.digests
    works = {
        transcript: job.work(path, heard.digests[path], script)
        for transcript, path, script in zip(transcripts, media, scripts, strict=True)
        if path in heard.digests
    }
    plan = dataclasses.replace(heard, works={work.key: work for work in works.values()})
    found = find_once(job, plan, out / TIMINGS, settings, [], problems)
    for path in set(job.sounds_folder.glob("*.npz")) - {work.sounds for work in works.values()}:
        path.unlink()
    return [
        Aligned(transcript, [Timing.from_json(each) for each in found[work.key]], work.seconds)
        for transcript, work in works.items()
        if work.key in found
    ]
