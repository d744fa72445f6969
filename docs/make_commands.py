"""Write commands.md from the settings classes: `python docs/make_commands.py`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import MISSING
from pathlib import Path

from aphasia_dist.cli.commands import COMMANDS
from aphasia_dist.settings.schema import Field, Settings
from aphasia_dist.settings.tune import TUNABLE, TuneSettings

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
<!-- Written by `python docs/make_commands.py` from aphasia_dist/settings. Make changes there. -->
# Commands and settings

This page lists every command and setting, as `aphasia COMMAND --help` does. A flag can also stand
in [`aphasia.toml`](settings.md) or be a keyword in [Python](python.md). A switch such as `--strict`
is turned off by `--no-strict`, and a setting marked … may be repeated. Settings that several
commands share are listed once, [at the end](#shared-settings)."""
TITLES = {"CorpusSettings": "Media", "ComputeSettings": "Search", "NeedsSettings": "Download"}
LARGEST_BOUND_SHOWN = 10_000  # nobody meets a seed's
WRAPPED = {
    "tune": f"It is followed by a command and its settings: one of `{'`, `'.join(TUNABLE)}`.",
    "submit": "It is followed by any command and its settings, or by [a script](cluster.md).",
}


def reference() -> str:
    commands = COMMANDS | {"tune": TuneSettings}
    uses = Counter(base for each in commands.values() for base in reversed(each.__mro__[1:-2]))
    shared = {base: declared_by(base) for base, count in uses.items() if count > 1}
    shared = {base: fields for base, fields in shared.items() if fields}
    parts = [INTRODUCTION, " · ".join(link(name) for name in commands)]
    for name, settings in commands.items():
        parts += section(name, settings, {b: f for b, f in shared.items() if b in settings.__mro__})
    parts.append("## Shared settings")
    for base, fields in shared.items():
        parts += [f"### {title(base)}", table(fields)]
    return "\n\n".join(parts) + "\n"


def section(
    name: str, settings: type[Settings], shared: dict[type[Settings], list[Field]]
) -> Iterator[str]:
    fields = sorted(settings.fields(), key=lambda each: (not each.positional, is_optional(each)))
    own = [each for each in fields if not any(each in group for group in shared.values())]
    yield f"## {name}"
    yield settings.__doc__ or ""
    if own:
        yield table(own)
    if shared:
        yield f"It also takes: {', '.join(link(title(base)) for base in shared)}."
    if name in WRAPPED:
        yield WRAPPED[name]


def declared_by(settings: type[Settings]) -> list[Field]:
    """The flags that a class adds to those of its bases."""
    names = settings.__annotations__
    return [each for each in settings.fields() if each.name in names and not each.positional]


def table(fields: Iterable[Field]) -> str:
    rows = [f"| {usage(each)} | {default(each)} | {meaning(each)} |" for each in fields]
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])


def is_optional(field: Field) -> bool:
    return field.default is not MISSING


def usage(field: Field) -> str:
    return f"`{field.flag}`" + " …" * field.repeated


def default(field: Field) -> str:
    if not is_optional(field):
        return "required"
    if isinstance(field.default, bool):
        return "on" if field.default else "off"
    if field.default in (None, ()):
        return split_help(field)[1]
    return f"`{field.default:g}`" if field.kind is float else f"`{field.default}`"


def meaning(field: Field) -> str:
    text, (low, high) = split_help(field)[0], field.bounds
    if field.choices:
        return f"{text}: {', '.join(f'`{each}`' for each in field.choices)}"
    return f"{text} ({low:g} to {high:g})" if high <= LARGEST_BOUND_SHOWN else text


def split_help(field: Field) -> tuple[str, str]:
    """The help of a setting whose default depends on others says what that default is."""
    text, _, in_words = field.help.partition(" (default: ")
    return text, in_words.removesuffix(")")


def title(settings: type[Settings]) -> str:
    name = TITLES.get(settings.__name__, settings.__name__.removesuffix("Settings"))
    return f"{name} settings"


def link(heading: str) -> str:
    return f"[{heading.lower()}](#{heading.lower().replace(' ', '-')})"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
