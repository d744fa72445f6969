"""The page on which a rater hears and scores the items."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path

from aphasia_dist.ratings import scale
from aphasia_dist.ratings.forms import Form
from aphasia_dist.reports.page import write_report


def write_page(path: Path, draw: str, forms: Sequence[Form], mp3s: Iterable[str]) -> None:
    """`mp3s` are in base64."""
    script = (resources.files(__package__) / "templates" / "rating_page.js").read_text("utf-8")
    write_report(
        path.parent,
        "rating_page.html",
        path.name,
        draw=draw,
        forms=forms,
        sounds=list(mp3s),
        scale=scale,
        script=script,
        script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
