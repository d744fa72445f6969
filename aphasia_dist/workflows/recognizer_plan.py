"""What trainings of one phone recognizer share, and the training that settings make of it."""

from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file

from aphasia_dist.acoustic.hardware import device_beside_training
from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.model_folder import WEIGHTS, check_replaceable, write_model
from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.voices import in_one_language, of_tiers
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.phones.ctc import Ctc
from aphasia_dist.phones.ctc_encoder import find_encoder
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.hybrid import Hybrid
from aphasia_dist.phones.hybrid_data import prepare_hybrid
from aphasia_dist.phones.kind import Kind
from aphasia_dist.phones.speech import seconds_of
from aphasia_dist.phones.steps import Steps
from aphasia_dist.posteriors.kaldi import kaldi_folder
from aphasia_dist.problems import Problem
from aphasia_dist.pronouncing.languages import guess_language, pronouncer_for
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.fan_out import in_rounds
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.training.run import Run
from aphasia_dist.workflows.outcome import nothing_usable, write_problems
from aphasia_dist.workflows.recognizer_check import RecognizerCheck
from aphasia_dist.workflows.recognizer_set import RecognizerSet, read_recognizer_set
from aphasia_dist.workflows.recognizer_words import MISSING_WORDS
from aphasia_dist.workflows.training_speech import SPLITS

ERRORS, STAGES = "errors.csv", "stages"
METHOD_VERSION = 1  # raise it when the same settings come to train another model
NO_LANGUAGE = "the language is unknown, so the model cannot refuse another: give --language"


@dataclass(frozen=True)
class RecognizerPlan:
    """All that does not depend on the recipe."""

    data: RecognizerSet
    vocabulary: Vocabulary
    token_name: str
    kind: Kind
    problems: list[Problem]
    digests: dict[Path, str]

    def run(self, settings: TrainRecognizerSettings) -> Run:
        recipe = self.kind.recipe(settings)
        digest = digest_of(METHOD_VERSION, self.kind.digest, recipe)
        return Run(self.kind.task(recipe), settings.out, digest)

    def save(
        self, settings: TrainRecognizerSettings, learned: Path, folder: Path
    ) -> RecognizerCheck:
        """Write the model that `run` has trained."""
        kind = self.kind
        weights = load_file(kind.draft.folder / WEIGHTS) | kind.kept(load_file(learned))
        write_model(folder, kind.draft, weights, kind.recipe(settings), self.data.seen_names)
        return RecognizerCheck(folder, self.data, self.vocabulary)


def plan_recognizer(settings: TrainRecognizerSettings) -> RecognizerPlan:
    """The caller holds the lease on `out`. What an earlier call has done is not repeated."""
    out, is_hybrid = settings.out, settings.kind == "tdnn-blstm"
    if is_hybrid:
        kaldi_folder()
    corpus = read_corpus(settings)
    inputs, problems = [*corpus.sources, *filter(None, [settings.lexicon])], list(corpus.problems)
    refuse_to_overwrite(out, (SPLITS, ERRORS, MISSING_WORDS, "problems.csv"), inputs)
    if not corpus.recordings:
        raise nothing_usable(out, "the corpus has no recordings", problems)
    recordings, language = in_one_language(corpus.recordings, settings.language, problems)
    if not language and not settings.lexicon:
        language = guess_language(u.text for each in recordings for u in each.utterances)
    pronouncer = pronouncer_for(language, settings.lexicon)
    if not pronouncer.language:
        problems.append(Problem(str(settings.lexicon), None, NO_LANGUAGE))
    encoder = None if is_hybrid else find_encoder(settings.encoder, pronouncer.language)
    check_replaceable(out / "model", encoder)
    earlier = Tuning.of(encoder) if encoder else None
    recordings = of_tiers(recordings, settings.tier)
    data = read_recognizer_set(recordings, pronouncer, earlier, settings, problems)
    write_csv(out / SPLITS, data.people)
    write_problems(out, problems)  # to be read while the stages run

    vocabulary, work = Vocabulary.of(pronouncer, data.speech), out.absolute() / STAGES
    digests = {path: file_digest(path) for path in inputs} | data.media_digests
    if encoder:
        device = device_beside_training(settings.device)
        kind: Kind = Ctc.of(encoder, data.speech, vocabulary, data.cache, work, device)
        digests[encoder.folder] = encoder.digest
    else:
        where = NetworkSettings(device="cpu", runner=settings.runner)
        with in_rounds(Steps(), sum(map(seconds_of, data.speech.training)), where) as spread:
            aligned = prepare_hybrid(
                data.speech, vocabulary, settings.size, data.cache, work, spread
            )
        kind = Hybrid.of(aligned, vocabulary, settings.size, work)
    cause = "the utterance could not be aligned with its text; left out"
    problems += [Problem(*each.place, cause) for each in kind.left_out]
    write_problems(out, problems)
    return RecognizerPlan(data, vocabulary, pronouncer.token_name, kind, problems, digests)
