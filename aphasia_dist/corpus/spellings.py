"""One spelling for labels typed in several: `Broca`, `broca` and `BROCA` are one group."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from aphasia_dist.corpus.records import Recording
from aphasia_dist.corpus.values import folded, match_key


def usual_spellings(written: Iterable[str | None], key: Callable[[str], str]) -> dict[str, str]:
    """For each label, the commonest of those with its key, whatever their order."""
    counts = Counter(filter(None, written))
    # Of equally common ones, `Broca` is taken before `broca`, and that before `BROCA`.
    best_first = sorted(counts, key=lambda label: (-counts[label], label.isupper(), label))
    usual = {key(label): label for label in reversed(best_first)}
    return {label: usual[key(label)] for label in counts}


def with_usual_spellings(recordings: Sequence[Recording]) -> list[Recording]:
    """Else `P01` could be trained on and `p01` tested, or one site be left out in two halves."""
    people = usual_spellings((each.person for each in recordings), folded)
    sites = usual_spellings((each.site for each in recordings), match_key)
    types = usual_spellings((each.aphasia_type for each in recordings), match_key)
    tasks = usual_spellings((u.task for each in recordings for u in each.utterances), match_key)
    renamed = {task: usual for task, usual in tasks.items() if task != usual}
    return [
        replace(
            each,
            person=people[each.person],
            site=sites.get(each.site or ""),
            aphasia_type=types.get(each.aphasia_type or ""),
            utterances=tuple(
                replace(u, task=renamed[u.task]) if u.task in renamed else u
                for u in each.utterances
            ),
        )
        for each in recordings
    ]
