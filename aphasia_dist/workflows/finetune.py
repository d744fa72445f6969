"""`aphasia finetune`: a corpus and a recognizer in; a tuned model and its splits out."""

from aphasia_dist.acoustic.backbone import backbone_of
from aphasia_dist.acoustic.checkpoint import find_checkpoint
from aphasia_dist.asr.model_folder import save_model
from aphasia_dist.extras import require
from aphasia_dist.files import atomic_folder
from aphasia_dist.problems import Problem
from aphasia_dist.reports.overview import causes
from aphasia_dist.reports.page import write_report
from aphasia_dist.reports.spreadsheets import write_csv
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.run_record import TrainingData
from aphasia_dist.runtime.tracking import log_run
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.asr import FinetuneSettings
from aphasia_dist.workflows.finetune_check import word_errors
from aphasia_dist.workflows.finetune_plan import plan_finetuning, recipe_of
from aphasia_dist.workflows.outcome import Outcome, write_problems, write_run_record
from aphasia_dist.workflows.training_speech import SPLITS, by_split

WORSE = "the tuned model errs more than its base; give it more speech or epochs, or use the base"


def finetune(settings: FinetuneSettings) -> Outcome:
    require("mlflow")
    out = settings.out
    with lease(out):
        problems: list[Problem] = []
        plan = plan_finetuning(settings, problems)
        base, data, language = plan.base, plan.data, plan.language
        write_csv(out / SPLITS, data.people)
        write_problems(out, problems)  # to be read while the training runs

        run, task = plan.run(settings), plan.task(settings)
        backbone = task.backbone
        (trained,) = train_all([run], settings)
        save_model(out / "model", backbone, trained.weights, recipe_of(task), data.seen_names)
        tuned = find_checkpoint(str(out / "model"))
        if settings.export and base.family in ("nemo", "speechbrain"):
            with atomic_folder(out / "export") as partial:
                backbone_of(tuned).export(partial)

        models = {"before": base, "after": tuned}
        errors = word_errors(models, data.validation_recordings, language, settings)
        if errors["after"] > errors["before"]:
            problems.append(Problem(str(out / "model"), None, WORSE))
        curves = trained.curves
        loss = -curves.score[curves.best_epoch]
        metrics = {"validation_loss": loss, "best_epoch": curves.best_epoch + 1}
        metrics |= {f"validation_wer_{name}": rate for name, rate in errors.items()}
        heard = data.people.remove(split="test")
        described = TrainingData(
            digest=plan.data_digest,
            language=language,
            people=heard.height,
            recordings=len(data.training) + len(data.validation_recordings),
            hours=float(heard["seconds"].sum()) / 3600,
        )
        problems += log_run(
            out,
            "finetune",
            settings,
            metrics,
            {"recognizer": curves},
            out / "model",
            data=described,
        )
        write_problems(out, problems)
        write_report(
            out,
            "finetune.html",
            record=write_run_record(settings, plan.input_digests),
            curves=curves,
            errors=errors,
            learning_rate=task.learning_rate,
            splits=by_split(data.people),
            causes=causes(problems),
        )
    headline = (
        f"Trained on {data.people.filter(split='train').height} people. Best validation loss: "
        f"{loss:.3f}, in epoch {curves.best_epoch + 1} of {len(curves.score)}.\n"
        f"Validation WER: {errors['before']:.3f} before, {errors['after']:.3f} after"
        + f": {WORSE}" * (errors["after"] > errors["before"])
        + f".\nModel{', which keeps the padding' * backbone.pads_input}: {out / 'model'}"
    )
    return Outcome(headline, problems)
