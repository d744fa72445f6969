"""`aphasia prefetch`: on a machine with internet, gather what those without it will need."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.diarization.weights import encoder_weights
from aphasia_dist.extras import missing, require
from aphasia_dist.files import atomic_folder
from aphasia_dist.metrics import syntax
from aphasia_dist.posteriors.kaldi import fetched_kaldi, kaldi_folder
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.registry.copies import fetch
from aphasia_dist.settings.model_names import ModelName, is_registered
from aphasia_dist.settings.needs import PrefetchSettings
from aphasia_dist.workflows.needed_models import SPEAKER_MODEL, wanted_models
from aphasia_dist.workflows.outcome import Outcome


def prefetch(settings: PrefetchSettings) -> Outcome:
    """What cannot be had does not stop the rest."""
    failures = []
    for name, gather in _steps(settings):
        try:
            print(f"{name}: {gather()}", flush=True)
        except UserError as error:
            failures.append(str(error))
    if failures:
        raise UserError("; ".join(failures))
    return Outcome("A machine that sees these folders needs no internet.", [])


def _steps(settings: PrefetchSettings) -> Iterator[tuple[str, Callable[[], object]]]:
    for name in wanted_models(settings):
        yield name, partial(_model, name)
    if not missing("spacy"):
        yield syntax.MODEL, _spacy_model
    if settings.kaldi:
        yield "Kaldi", _kaldi


def _model(name: str) -> object:
    if name == SPEAKER_MODEL:
        return encoder_weights()
    if is_registered(name):
        found = fetch(ModelName.parse(name))
        return f"{found} in {found.copy}"
    return find_checkpoint(name, needs_head=False).folder


def _spacy_model() -> str:
    if missing(syntax.MODEL):
        require("rattler", extra="clinical", purpose="installing spaCy's model")
        import_module("aphasia_dist.runtime.conda_forge").install_spacy_model()
    return "installed beside spaCy"


def _kaldi() -> object:
    with suppress(UserError):
        return kaldi_folder()
    require("rattler", extra="kaldi", purpose="installing Kaldi")
    with atomic_folder(fetched_kaldi()) as folder:
        import_module("aphasia_dist.runtime.conda_forge").install_kaldi(folder)
    return kaldi_folder()
