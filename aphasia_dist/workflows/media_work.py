"""Work on media files that is done once: results are kept by a digest of all they depend on."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aphasia_dist.corpus.clips import Clip, Finding, MediaWork, Remark, as_decoded
from aphasia_dist.corpus.records import Recording
from aphasia_dist.digests import digest_of, file_digests
from aphasia_dist.files import write_atomically
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.fan_out import Failure, fan_out
from aphasia_dist.runtime.work import Job
from aphasia_dist.settings.extract import NetworkSettings

MEDIA_DIGESTS = "media-digests"


@dataclass(frozen=True)
class MediaPlan:
    works: dict[str, MediaWork]  # by key
    digests: dict[Path, str]

    @classmethod
    def of(
        cls,
        clips: Mapping[Path, list[Clip]],
        key_of: Callable[[str, Sequence[Clip]], str],
        folder: Path,
        problems: list[Problem],
    ) -> MediaPlan:
        """`key_of` is given a file's digest and its clips. `folder` remembers the digests."""
        works, digests = {}, {}
        for path, digest in file_digests(clips, folder / MEDIA_DIGESTS).items():
            if isinstance(digest, OSError):
                cause = f"the media file cannot be read: {digest.strerror}; recording left out"
                problems.append(Problem(str(path), None, cause))
            else:
                key, digests[path] = key_of(as_decoded(digest), clips[path]), digest
                works[key] = MediaWork(key, path, clips[path])
        return cls(works, digests)

    def located(
        self, remarks: Mapping[str, Sequence[Remark]], recordings: Iterable[Recording]
    ) -> list[Problem]:
        """The remarks on each work, at their utterance's file and line."""
        places: dict[str, tuple[str, int | None]] = {
            u.id: (str(each.source), u.line or None) for each in recordings for u in each.utterances
        }
        return [
            Problem(*places.get(remark.id or "", (str(work.path), None)), remark.problem)
            for key, work in self.works.items()
            for remark in remarks[key]
        ]


def keyed_by(*identity: object) -> Callable[[str, Sequence[Clip]], str]:
    """Keys for work that depends on `identity`, the media and its clips."""
    return lambda digest, clips: digest_of(identity, digest, list(map(dataclasses.astuple, clips)))


def find_once(
    job: Job[MediaWork, dict[str, Finding]],
    plan: MediaPlan,
    folder: Path,
    settings: NetworkSettings,
    recordings: Iterable[Recording],
    problems: list[Problem],
) -> dict[str, Any]:
    """Each work's value by key, from `folder` or else from the job. Failed works have none.

    Files in `folder` that are named by any other key are then deleted.
    """
    files = {key: folder / f"{key}.json" for key in plan.works}
    kept = {key: json.loads(path.read_bytes()) for key, path in files.items() if path.exists()}
    found = {
        key: Finding(each["value"], [Remark(**remark) for remark in each["remarks"]])
        for key, each in kept.items()
    }
    for result in fan_out(job, [w for key, w in plan.works.items() if key not in kept], settings):
        if isinstance(result, Failure):
            cause = f"the work failed on this file ({result.cause}); recording left out"
            found[result.item.key] = Finding(None, [Remark(None, cause)])
            continue
        for key, finding in result.items():
            write_atomically(files[key], json.dumps(dataclasses.asdict(finding)))
        found |= result
    for path in folder.glob("[0-9a-f]" * 24 + ".*"):
        if path.stem not in plan.works:
            path.unlink()
    problems += plan.located({key: each.remarks for key, each in found.items()}, recordings)
    return {key: found[key].value for key in plan.works if found[key].value is not None}
