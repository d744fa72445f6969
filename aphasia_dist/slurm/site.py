"""Site profiles: the settings of `aphasia submit` that are the same for all jobs on a cluster."""

from pathlib import Path
from typing import Any

from aphasia_dist.problems import UserError
from aphasia_dist.settings.config_file import checked_table, read_toml
from aphasia_dist.settings.submit import SubmitSettings

BUILT_IN = {path.stem: path for path in (Path(__file__).parent / "sites").glob("*.toml")}


def read_site(name: str) -> dict[str, Any]:
    """Its keys stand alone, or under `[submit]` as in `aphasia.toml`."""
    path = BUILT_IN.get(name.lower()) or Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"--site {name} is neither a file nor one of: {', '.join(BUILT_IN)}")
    document = read_toml(path)
    inner = document.pop("submit") if isinstance(document.get("submit"), dict) else {}
    return checked_table(path, "submit", document | inner, SubmitSettings.fields())
