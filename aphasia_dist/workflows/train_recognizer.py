"""`aphasia train-recognizer`: unimpaired speech in; a phone recognizer for `extract` out."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from safetensors.torch import load_file

from aphasia_dist.acoustic.tuning import Tuning
from aphasia_dist.asr.model_folder import WEIGHTS, check_replaceable, write_model
from aphasia_dist.corpus.overwriting import refuse_to_overwrite
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.corpus.voices import in_one_language, of_tiers
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.extras import require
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
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.fan_out import in_rounds
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.run_record import TrainingData
from aphasia_dist.runtime.tracking import log_run
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.extract import NetworkSettings
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.training.run import Run
from aphasia_dist.workflows.outcome import Outcome, nothing_usable, write_problems, write_run_record
from aphasia_dist.workflows.recognizer_check import RecognizerCheck, error_table
from aphasia_dist.workflows.recognizer_set import MISSING_WORDS, RecognizerSet, read_recognizer_set
from aphasia_dist.workflows.training_speech import by_split

SPLITS, ERRORS, STAGES = "splits.csv", "errors.csv", "stages"
METHOD_VERSION = 1  # raise it when the same settings come to train another model
NO_LANGUAGE = "the language is unknown, so the model cannot refuse another: give --language"
POOR_PHONE_ERROR = 0.5
POOR = "it gets over half of the phones wrong: give it more speech or more epochs"


@dataclass(frozen=True)
class Prepared:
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


def train_recognizer(settings: TrainRecognizerSettings) -> Outcome:
    require("mlflow")
    out, model = settings.out, settings.out / "model"
    with lease(out):
        prepared = prepare(settings)
        data, kind, problems = prepared.data, prepared.kind, prepared.problems
        (trained,) = train_all([prepared.run(settings)], settings)
        check = prepared.save(settings, trained.weights, model)

        found = {str(settings.kind): check.of_network(settings.device)}
        if isinstance(kind, Hybrid):
            found["gmm"] = check.of_gmm(kind.data)
        errors = error_table(
            found, "test" if data.speech.test else "validation", prepared.token_name
        )
        write_csv(out / ERRORS, errors)
        own, curves = errors.row(0, named=True), trained.curves
        if own["phone_error_rate"] > POOR_PHONE_ERROR:
            problems.append(Problem(str(model), None, POOR))
        metrics = {f"{own['split']}_{k}": v for k, v in own.items() if k.endswith("rate")}
        metrics |= {"validation_loss": -max(curves.score), "best_epoch": curves.best_epoch + 1}
        trained_on = data.people.filter(split="train")
        described = TrainingData(
            kind.digest,
            prepared.vocabulary.language or None,
            people=trained_on.height,
            hours=float(trained_on["seconds"].sum()) / 3600,
        )
        problems += log_run(
            out,
            "train-recognizer",
            settings,
            metrics,
            {"recognizer": curves},
            model,
            data=described,
        )
        write_problems(out, problems)
        write_report(
            out,
            "train_recognizer.html",
            record=write_run_record(settings, prepared.digests),
            curves=curves,
            errors=errors.rows(),
            token_name=prepared.token_name,
            units=prepared.vocabulary.units,
            coverage=data.coverage,
            missing_words=data.missing_words.height,
            unaligned=len(kind.left_out),
            splits=by_split(data.people),
            causes=causes(problems),
        )
    return Outcome(_headline(errors, prepared, model), problems)


def prepare(settings: TrainRecognizerSettings) -> Prepared:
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
    earlier, recordings = (
        Tuning.of(encoder) if encoder else None,
        of_tiers(recordings, settings.tier),
    )
    data = read_recognizer_set(recordings, pronouncer, earlier, settings, problems)
    write_csv(out / SPLITS, data.people)
    write_problems(out, problems)  # to be read while the stages run

    vocabulary, work = Vocabulary.of(pronouncer, data.speech), out.absolute() / STAGES
    digests = {path: file_digest(path) for path in inputs} | data.media_digests
    if encoder:
        kind: Kind = Ctc.of(encoder, data.speech, vocabulary, data.cache, work)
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
    return Prepared(data, vocabulary, pronouncer.token_name, kind, problems, digests)


def _headline(errors: pl.DataFrame, prepared: Prepared, model: Path) -> str:
    lines = [
        f"{name} on {split} people: phone error {phones:.3f}, "
        f"{prepared.token_name} error {words:.3f}."
        for name, split, _, phones, words in errors.rows()
    ]
    return "\n".join(
        [
            f"Lexicon coverage: {prepared.data.coverage:.1%}. "
            f"Utterances that could not be aligned: {len(prepared.kind.left_out):,}.",
            *lines,
            f"The model is in {model}, but {POOR}"
            if errors["phone_error_rate"][0] > POOR_PHONE_ERROR
            else f"Use it with: aphasia extract CORPUS --recognizer {model}",
        ]
    )
