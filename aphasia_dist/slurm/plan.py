"""What a job runs and which files it needs, checked on the login node before it is queued."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.corpus.seen_people import key_file
from aphasia_dist.environment import cache_folder, registry_folder
from aphasia_dist.files import nearest_existing
from aphasia_dist.problems import UserError
from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.settings.model_names import is_registered
from aphasia_dist.settings.schema import Settings
from aphasia_dist.settings.submit import SubmitSettings

MAX_MEDIA_FOLDERS = 20  # each is a mount


@dataclass(frozen=True)
class Plan:
    name: str
    arguments: Sequence[str]  # of Python; none for a cluster that only stays up
    inputs: Sequence[Path]
    out: Sequence[Path]
    stores: Sequence[Path]  # the user's own: logs, caches, keys and the registry

    @property
    def outputs(self) -> list[Path]:
        return [*self.out, *self.stores]

    def make_folders(self) -> None:
        """On the login node: made by the job, they could lie on one node's own disk."""
        for folder in self.outputs:
            folder.mkdir(0o700 if folder in self.stores else 0o777, parents=True, exist_ok=True)

    @property
    def paths(self) -> list[Path]:
        """What each node must see."""
        outputs = map(nearest_existing, self.outputs)
        return list(dict.fromkeys([Path.cwd(), *(p.absolute() for p in self.inputs), *outputs]))

    @property
    def mounts(self) -> list[Path]:
        """Folders for the container. A table or transcript has its media beside it."""
        both = (each for path in self.paths for each in (path, path.resolve()))
        folders = {Path(os.path.normpath(p.parent if p.is_file() else p)) for p in both}
        folders.discard(Path("/"))
        return sorted(each for each in folders if folders.isdisjoint(each.parents))

    def check(self, site: SubmitSettings) -> None:
        if site.image and not site.image.exists():
            raise UserError(f"the image {site.image} does not exist: build it, or change --image")
        for path in self.inputs:
            if not site.after and not path.exists():  # an earlier job may yet write it
                raise UserError(f"{path} does not exist")
        shared = [each.resolve() for each in site.shared]
        for path in filter(None, [site.image, Path.cwd(), *self.inputs, *self.outputs]):
            if shared and not any(map(path.resolve().is_relative_to, shared)):
                listed = ", ".join(map(str, site.shared))
                raise UserError(f"the nodes cannot see {path.absolute()}: they share only {listed}")


def plan_of(
    name: str,
    arguments: Sequence[str],
    site: SubmitSettings,
    settings: Settings | None = None,
    files: Sequence[Path] = (),
) -> Plan:
    from huggingface_hub.constants import HF_HUB_CACHE

    named = list(_paths_in(settings)) if settings else []
    inputs = [*files, *(path for key, path in named if key != "out")]
    if isinstance(settings, CorpusSettings):
        with suppress(UserError) if site.after else nullcontext():  # it may be yet to be written
            inputs += _media_folders(settings)
    stores = [site.logs, cache_folder(), registry_folder(), key_file().parent, Path(HF_HUB_CACHE)]
    return Plan(name, arguments, inputs, [path for key, path in named if key == "out"], stores)


def _paths_in(settings: Settings) -> Iterator[tuple[str, Path]]:
    """By setting. Text that names a folder, as a model's may, counts too."""
    for field in settings.fields():
        value = getattr(settings, field.name)
        for each in value if field.repeated else [value]:
            if isinstance(each, Path) and not is_registered(each):
                yield field.name, each
            elif isinstance(each, str) and each.startswith(("/", "~", ".")):
                yield field.name, Path(each).expanduser()


def _media_folders(settings: CorpusSettings) -> list[Path]:
    """A table or a link can name media anywhere. Many folders are given as their parents."""
    from aphasia_dist.corpus.reader import read_corpus

    media = [each.media for each in read_corpus(settings, takes_bare=True).recordings if each.media]
    folders = {each.parent for path in media for each in (path.absolute(), path.resolve())}
    while len(folders) > MAX_MEDIA_FOLDERS and (depth := max(len(f.parts) for f in folders)) > 2:
        folders = {each.parent if len(each.parts) == depth else each for each in folders}
    return sorted(folders)
