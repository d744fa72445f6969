"""Settings for telling the voices of a recording apart."""

import re
from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.problems import UserError
from aphasia_dist.settings.schema import Settings, setting

MAX_VOICES = 4


@dataclass(frozen=True, kw_only=True)
class VoiceSettings(Settings):
    """Who speaks in a recording that has no transcript."""

    voices: int | None = setting(
        "people who speak in a bare recording; 1 skips their separation (default: found)",
        None,
        at_least=1,
        at_most=MAX_VOICES,
    )
    participant: tuple[str, ...] = setting(
        "the participant's voice in a bare recording: its number by first speaking, most or least; "
        "RECORDING=2 for one recording (default: chosen from the speech)",
        (),
    )
    voice_model: Path | None = setting(
        "folder with Resemblyzer's pretrained.pt (default: fetched once from PyPI)", None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, voice in self.participants.items():
            if not re.fullmatch(f"[1-{self.voices or MAX_VOICES}]|most|least", voice):
                raise UserError(
                    f"--participant takes a voice's number up to {self.voices or MAX_VOICES}, most "
                    f"or least, not '{voice}'" + f" for '{name}'" * bool(name)
                )

    def participant_in(self, recording: str) -> str | None:
        return self.participants.get(recording, self.participants.get(""))

    @property
    def participants(self) -> dict[str, str]:
        """By recording. The empty name stands for all the others."""
        parts = (each.rpartition("=") for each in self.participant)
        return {name.strip(): voice.strip().lower() for name, _, voice in parts}
