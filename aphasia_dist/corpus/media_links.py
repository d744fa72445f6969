"""How a CHAT transcript that we write points to its media."""

from pathlib import Path

from aphasia_dist.corpus.media_files import VIDEO_SUFFIXES


def bullet(start_seconds: float, end_seconds: float) -> str:
    return f"\x15{round(start_seconds * 1000)}_{round(end_seconds * 1000)}\x15"


def media_header(name: str, media: Path) -> str:
    kind = "video" if media.suffix.lower() in VIDEO_SUFFIXES else "audio"
    # A comma would end the name. The media is then found by the transcript's own.
    return f"@Media:\t{name.replace(',', '_')}, {kind}"
