"""`aphasia models`: listing, promoting, pulling and logging the registry's models."""

import dataclasses
from pathlib import Path

import polars as pl

from aphasia_dist.digests import digest_of
from aphasia_dist.extras import require
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.registry import versions
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.runtime.registry.copies import check_replaceable, download, registry
from aphasia_dist.runtime.registry.runs import send_sweep
from aphasia_dist.runtime.registry.stores import Store
from aphasia_dist.runtime.run_record import RUN_RECORD, SWEEP_RECORD, RunRecord
from aphasia_dist.runtime.tracking import send_model
from aphasia_dist.settings.model_names import ModelName, check_name
from aphasia_dist.settings.models import (
    ModelsListSettings,
    ModelsLogSettings,
    ModelsPromoteSettings,
    ModelsPullSettings,
)
from aphasia_dist.workflows.outcome import Outcome


def registered_models(name: str | None = None) -> pl.DataFrame:
    """A row for each version of each registered model, or of the one named."""
    require("mlflow", extra="registry", purpose="the registry")
    wanted = ModelName.parse(name) if name else None
    store = registry(wanted) if wanted else Store.for_models()
    if store.is_unused:
        return pl.DataFrame(schema=versions.SCHEMA)
    with store.client() as client:
        return versions.version_table(client, wanted.name if wanted else None)


def models_list(settings: ModelsListSettings) -> Outcome:
    table, store = registered_models(settings.name), Store.for_models()
    place = f"Registry: {store.address if store.folder else f'the one in {store.label}'}"
    if table.is_empty():
        return Outcome(f"No models yet: add one by training with --register NAME.\n{place}", [])
    shown = table.select(
        "name",
        pl.col("version").cast(pl.String),
        pl.col("aliases").list.join(", "),
        "kind",
        "language",
        pl.col("created").dt.strftime("%F %R UTC"),
        score=pl.concat_str("metric", pl.col("value").round(3), separator=" "),
    ).fill_null("")
    rows = [shown.columns, *shown.rows()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    return Outcome("\n".join([*lines, place]), [])


def models_promote(settings: ModelsPromoteSettings) -> Outcome:
    name, version = ModelName.parse(settings.name).name, settings.version
    try:
        wanted = ModelName.parse(name + (version if version[0] == "@" else f"/{version}"))
    except UserError:
        raise UserError(f"VERSION takes a number, latest or @alias, not '{version}'") from None
    alias = settings.alias.removeprefix("@")
    with registry(wanted).client() as client:
        number, before = versions.set_alias(client, wanted, alias)
    earlier = f" (it was version {before})" * (before not in (None, number))
    return Outcome(f"{ModelName(name, alias=alias)} is version {number}{earlier}.", [])


def models_pull(settings: ModelsPullSettings) -> Outcome:
    wanted = ModelName.parse(settings.model)
    store = registry(wanted)
    with store.client() as client:
        version = versions.find_version(client, wanted)
    folder = settings.out or Path(f"{wanted.name}-{version.version}")
    check_replaceable(folder)
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with store.client() as client:
        download(client, store, version, folder.resolve())
    return Outcome(f"Pulled {ModelName(wanted.name, int(version.version))} into {folder}", [])


def models_log(settings: ModelsLogSettings) -> Outcome:
    require("mlflow", extra="registry", purpose="the registry")
    if settings.register:
        check_name(settings.register)
    out, lines = settings.folder, []
    if not out.is_dir():
        raise UserError(f"{out} is not a folder: give the --out of a training")
    if out.resolve().name == "model" and not (out / "model").exists():
        out = out.resolve().parent
    has_sweep, has_model = (out / SWEEP_RECORD).exists(), (out / RUN_RECORD).exists()
    found = _model_of(out) if has_model or settings.register or not has_sweep else None
    with lease(out):
        store = Store.for_runs(out)
        if has_sweep:
            sweep = RunRecord.load(out / SWEEP_RECORD)
            with store.client() as client:
                send_sweep(client, store, sweep)
            lines.append(f"Logged a sweep of {len(sweep.trials)} trials in {store.label}")
        if found:
            record, model = found
            record = dataclasses.replace(record, register=settings.register or record.register)
            registered = send_model(out, record, model)
            lines.append(f"Logged {model.path} in {store.label}")
            lines += [f"Registered {registered}"] * bool(registered)
    return Outcome("\n".join(lines), [])


def _model_of(out: Path) -> tuple[RunRecord, ModelFolder]:
    """A model of an earlier release, or of `assess --recalibrate`, has no record of its run."""
    record = RunRecord.load(out / RUN_RECORD) if (out / RUN_RECORD).exists() else None
    model = ModelFolder.at(out / ((record and record.model) or "model"))
    if not record:
        return RunRecord(experiment=model.kind, id=digest_of(RUN_RECORD, model.digest)), model
    if record.digest != model.digest:
        raise UserError(
            f"{model.path} has changed since {out / RUN_RECORD} was written, whose metrics are "
            "not its own: train again, or delete that file to log the model without them"
        )
    return record, model
