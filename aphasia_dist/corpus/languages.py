"""Language codes, and whether a recording is in the language that a command works in."""

from functools import lru_cache

import langcodes

from aphasia_dist.corpus.records import Recording
from aphasia_dist.problems import UserError


@lru_cache(maxsize=2**8)
def iso_code(language: str | None) -> str:
    """ISO 639-3 for any code of a language, such as `en-GB` or `zho-yue`. Empty for none."""
    if not (written := (language or "").strip().lower()):
        return ""
    if "yue" in written.replace("_", "-").split("-"):
        return "yue"
    try:
        code = langcodes.get(written).to_alpha3()
    except ValueError, LookupError:
        raise UserError(f"'{language}' is no language code: write one such as eng or yue") from None
    return "" if code == "und" else code


def short_code(code: str) -> str | None:
    """BCP 47's, such as `en`, by which recognizers know a language. None if there is no such."""
    return langcodes.get(code).language if langcodes.tag_is_valid(code) else None


def is_in_language(recording: Recording, code: str) -> bool:
    """A transcript lists its main language first: Cantonese with some English is `yue, eng`.

    A recording or a `code` that names no language fits any.
    """
    return not (code and recording.languages) or recording.languages[0] == code
