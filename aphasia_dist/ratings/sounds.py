"""The sound of each drawn utterance, as a job for the fan-out."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from aphasia_dist.corpus.audio import as_mp3
from aphasia_dist.corpus.clips import Clip, Finding, MediaWork, Remark, waves_of
from aphasia_dist.corpus.values import BadValue, decimal_mark, parse_number
from aphasia_dist.problems import Problem
from aphasia_dist.ratings.transcripts import Transcript

SOUND_FORMAT = 1  # raise it when the same clip comes to give another MP3


class Mp3Job:
    """Each file's finding has its MP3s in base64, and its utterances' faults, both by id."""

    def start(self, threads: int) -> Callable[[Sequence[MediaWork]], dict[str, Finding]]:
        return lambda task: {work.key: _encoded(work) for work in task}


def _encoded(work: MediaWork) -> Finding:
    remarks: list[Remark] = []
    mp3s = {clip.id: b64encode(as_mp3(wave)).decode() for clip, wave in waves_of(work, remarks)}
    faults = {each.id: each.problem for each in remarks if each.id}
    return Finding((mp3s, faults), [each for each in remarks if not each.id])


def clips_of(by_id: Mapping[str, Transcript], problems: list[Problem]) -> dict[Path, list[Clip]]:
    with_media = {id: each for id, each in by_id.items() if each["media"]}
    mark = decimal_mark({each[name] for each in with_media.values() for name in ("start", "end")})
    clips = defaultdict(list)
    for id, each in by_id.items() if with_media else ():  # else a benchmark of text alone
        try:
            start, end = (parse_number(each[name], name, mark) for name in ("start", "end"))
            if id not in with_media or start is None or start < 0:
                raise BadValue("no media, or no times")
            clips[each.sheet.path.parent / each["media"]].append(Clip(id, start, end))
        except BadValue as error:
            problems.append(each.problem(f"{error}; the utterance is rated without sound"))
    return clips
