"""A model's card: its data, language, intended use and limits."""

import json

import numpy as np

from aphasia_dist import __version__
from aphasia_dist.posteriors.recognizer import GRAPH
from aphasia_dist.runtime.registry.contents import Kind, ModelFolder
from aphasia_dist.runtime.run_record import RunRecord
from aphasia_dist.severity.model import DESCRIPTION

RESEARCH = "It is a research tool: not a medical device, and no ground for a diagnosis."
USES: dict[Kind, str] = {
    "severity": "Estimates the Aphasia Quotient (AQ) from a recording of one speaker, with a 90% "
    "interval, and ranks words that may be paraphasias. For `aphasia assess --model`.",
    "transcriber": "Transcribes speech like that of its training data, as a draft for a person to "
    "check. For `aphasia transcribe --model` and `aphasia benchmark --model`.",
    "phone-recognizer": "Gives weak and strong phone posteriorgrams, whose mismatch severity "
    "models use. For `aphasia extract --recognizer`.",
}
LIMITS: dict[Kind, list[str]] = {
    "severity": [
        "Intervals hold for people, tasks and microphones like those of the training data. At "
        "another site, fit them anew with `aphasia assess --recalibrate`.",
        "An estimate cannot pass the range of the training AQs. Too little speech gets none.",
        "Without a transcript, every voice in a recording is scored, the examiner's too.",
    ],
    "transcriber": [
        "Errors rise with severity, and a paraphasia may be written as the word that was meant.",
        "Validation people chose its epoch, so their scores are optimistic. Score it on new "
        "people with `aphasia benchmark`.",
    ],
    "phone-recognizer": [
        "Accents, children's voices and noise raise the mismatch, as impairment does.",
        "Its language model knows only the words of its training transcripts, and must not score "
        "the people who spoke them.",
    ],
}
DERIVED: dict[Kind, str] = {
    "severity": "It holds an acoustic summary of each training recording, and their AQs. They are "
    "sealed, since whoever has both them and one of those recordings can tell that it was used.",
    "transcriber": "Its weights were fitted to transcripts, and a network can memorize phrases.",
    "phone-recognizer": "Its weights were fitted to the recordings of the training people.",
}
SEVERITY_SCORES = ("correlation", "mean_absolute_error", "baseline_mean_absolute_error", "coverage")
MAX_SCORES = 12


def model_card(model: ModelFolder, record: RunRecord) -> str:
    data, scores, people = record.data, headline_scores(model, record), record.data.people
    title = f"{model.kind.replace('-', ' ').capitalize()} model, {model.network.get('model_type')}"
    if model.kind == "severity":
        described = json.loads((model.path / DESCRIPTION).read_bytes())
        title += f" and {described['architecture']}"
        people = people or described["scores"].get("people")
    hours = data.hours and f"{data.hours:.2f}"
    facts = {"People": people, "Recordings": data.recordings, "Hours": hours, "Digest": data.digest}
    privacy = [DERIVED[model.kind], "The names of its people are stored only as keyed hashes."]
    if model.private:
        privacy.append(f"Sealed with the training lab's key: {', '.join(model.private)}.")
    sections = {
        "Intended use": [USES[model.kind], RESEARCH],
        "Language": [language_of(model, record) or "Not recorded"],
        "Training data": [f"{name}: {value or 'not recorded'}" for name, value in facts.items()],
        "Metrics": [f"{name}: {value:.4g}" for name, value in scores.items()] or ["Not recorded"],
        "Limits": LIMITS[model.kind],
        "Privacy": privacy,
    }
    blocks = [f"# {title}", f"Logged by aphasia-dist {__version__}."]
    for heading, lines in sections.items():
        blocks += [f"## {heading}", "\n".join(f"- {line}" for line in lines)]
    return "\n\n".join(blocks) + "\n"


def headline_scores(model: ModelFolder, record: RunRecord) -> dict[str, float]:
    """Of the saved model alone: a severity run also scores the models that it was compared with."""
    if model.kind != "severity":
        return dict(list(record.metrics.items())[:MAX_SCORES])
    scores = json.loads((model.path / DESCRIPTION).read_bytes())["scores"]
    return {name: scores[name] for name in SEVERITY_SCORES if scores.get(name) is not None}


def language_of(model: ModelFolder, record: RunRecord) -> str | None:
    language = record.data.language or model.network.get("tuned_language")
    language = language or model.network.get("phones", {}).get("language")
    for graph in (name for name in model.names if name.endswith(GRAPH)):
        with np.load(model.path / graph) as arrays:
            language = language or str(arrays["code"])
    return language or None
