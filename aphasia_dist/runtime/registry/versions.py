"""The registry's models, versions and aliases."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import polars as pl

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.registry.card import headline_scores, language_of, model_card
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.runtime.run_record import RunRecord
from aphasia_dist.settings.model_names import ModelName

SCHEMA = pl.Schema(
    {"name": pl.String(), "version": pl.Int64(), "aliases": pl.List(pl.String())}
    | {"kind": pl.String(), "language": pl.String(), "created": pl.Datetime("ms", "UTC")}
    | {"metric": pl.String(), "value": pl.Float64(), "data_digest": pl.String()}
)
SHOWN_METRICS = ("mean_absolute_error", "validation_wer_after")  # else a model's first
NO_MODELS = "the registry has no models: add one by training with --register NAME"


def add_version(client: Any, name: str, logged: Any, model: ModelFolder, record: RunRecord) -> int:
    """The number of the version of `name` that is the logged model."""
    from mlflow import MlflowException

    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "PERMISSION_DENIED"):
            raise
    for each in _versions(client, name):
        if each.source == logged.artifact_location:
            return int(each.version)
    tags = {"kind": model.kind, "language": language_of(model, record)}
    tags["data_digest"] = record.data.digest
    scores = headline_scores(model, record)
    if metric := next((each for each in (*SHOWN_METRICS, *scores) if each in scores), None):
        tags |= {"metric": metric, "value": str(scores[metric])}
    # Given `models:/ID` as the source, MLflow would look it up in its default store, not ours.
    version = client.create_model_version(
        name,
        logged.artifact_location,
        logged.source_run_id,
        {key: value for key, value in tags.items() if value},
        description=model_card(model, record),
        model_id=logged.model_id,
    )
    return int(version.version)


def find_version(client: Any, wanted: ModelName) -> Any:
    """MLflow's `ModelVersion`. An unknown name, version or alias lists those that exist."""
    aliases = _aliases(client, wanted.name)
    versions = {int(each.version): each for each in _versions(client, wanted.name)}
    if wanted.alias:
        number, missing = aliases.get(wanted.alias), f"alias '{wanted.alias}'"
    elif wanted.version is None:
        number, missing = max(versions, default=None), "version"
    else:
        number, missing = wanted.version, f"version {wanted.version}"
    if number not in versions:
        named = ", ".join(f"{alias} (version {each})" for alias, each in sorted(aliases.items()))
        raise UserError(
            f"model '{wanted.name}' has no {missing}. Its versions: "
            f"{', '.join(map(str, sorted(versions))) or 'none'}. Its aliases: "
            f"{named or 'none; give one with `aphasia models promote`'}"
        )
    return versions[number]


def set_alias(client: Any, wanted: ModelName, alias: str) -> tuple[int, int | None]:
    """The version that now has the alias, and the one that had it."""
    if not re.fullmatch(r"[\w-]{1,255}", alias, re.ASCII) or re.fullmatch(
        r"(?i)latest|v\d+", alias
    ):
        raise UserError(
            f"'{alias}' cannot be an alias: use letters, digits, '-' and '_', as in champion; "
            "MLflow keeps 'latest' and names such as v2 for itself"
        )
    number = int(find_version(client, wanted).version)
    before = _aliases(client, wanted.name).get(alias)
    client.set_registered_model_alias(wanted.name, alias, str(number))
    return number, before


def version_table(client: Any, name: str | None) -> pl.DataFrame:
    rows = []
    for each in [name] if name else _names(client):
        aliases = _aliases(client, each)
        for version in _versions(client, each):
            number = int(version.version)
            own = sorted(alias for alias, named in aliases.items() if named == number)
            created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
            row = {column: version.tags.get(column) for column in SCHEMA}
            rows.append(row | {"name": each, "version": number, "aliases": own, "created": created})
    table = pl.DataFrame(rows, SCHEMA | {"value": pl.String()})
    return table.cast(SCHEMA, strict=False).sort("name", "version")


def _aliases(client: Any, name: str) -> dict[str, int]:
    from mlflow import MlflowException

    try:
        return {k: int(v) for k, v in client.get_registered_model(name).aliases.items()}
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
    names = ", ".join(_names(client))
    raise UserError(
        f"unknown model '{name}': {f'the registry has {names}' if names else NO_MODELS}"
    )


def _names(client: Any) -> list[str]:
    return sorted(each.name for each in _pages(client.search_registered_models))


def _versions(client: Any, name: str) -> Iterator[Any]:
    # Other programs share a server, and their models' names may hold a quotation mark.
    quoted = f'"{name}"' if "'" in name else f"'{name}'"
    return _pages(client.search_model_versions, filter_string=f"name = {quoted}")


def _pages(search: Callable[..., Any], **query: str) -> Iterator[Any]:
    yield from (page := search(**query))
    while page.token:
        yield from (page := search(**query, page_token=page.token))
