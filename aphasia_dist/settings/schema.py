"""How a settings class declares its fields, and how values from users are checked against them."""

import dataclasses
import math
import os
from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from aphasia_dist.problems import UserError, nearest


def setting(
    help: str,
    default: Any = MISSING,
    *,
    positional: bool = False,
    at_least: float = -math.inf,
    at_most: float = math.inf,
) -> Any:
    """A field of a settings class. Without a default it is required."""
    metadata = {"help": help, "positional": positional, "bounds": (at_least, at_most)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Field:
    name: str
    kind: type
    choices: tuple[Any, ...]
    repeated: bool
    default: Any
    help: str
    positional: bool
    bounds: tuple[float, float]

    @property
    def flag(self) -> str:
        return self.name.upper() if self.positional else "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        """`value` as this field's type, whether it came from a flag, TOML or Python."""
        if value is None and self.default is None:
            return None
        if self.repeated:
            values = value if isinstance(value, list | tuple) else [value]
            return tuple(self._checked_one(each) for each in values)
        return self._checked_one(value)

    def _checked_one(self, value: Any) -> Any:
        try:
            if self.kind is bool:
                converted = {True: True, False: False}[value]
            elif isinstance(value, bool | list | tuple | dict | None) or value == "":
                raise TypeError
            else:
                converted = self.kind(str(value))
        except (KeyError, TypeError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}
            raise UserError(
                f"{self.flag} takes {wanted.get(self.kind, 'a name or path')}, not {value!r}"
            ) from None
        if isinstance(converted, Path):
            return Path(os.path.expanduser(converted))  # `Path`'s own fails on Excel's `~$a.xlsx`
        if self.choices:
            converted = converted.lower() if isinstance(converted, str) else converted
            if converted not in self.choices:
                listed = ", ".join(map(str, self.choices))
                raise UserError(f"{self.flag} takes one of {listed}, not {value!r}")
        low, high = self.bounds
        if self.kind in (int, float) and not low <= converted <= high:
            raise UserError(f"{self.flag} must be between {low:g} and {high:g}, not {value}")
        return converted


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base of the settings classes, which check and convert their own values."""

    def __post_init__(self) -> None:
        for field in self.fields():
            object.__setattr__(self, field.name, field.checked(getattr(self, field.name)))

    @classmethod
    def fields(cls) -> list[Field]:
        hints = get_type_hints(cls)
        return [_describe(field, hints[field.name]) for field in dataclasses.fields(cls)]

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        fields = {field.name: field for field in cls.fields()}
        for name in values:
            if name not in fields:
                raise UserError(
                    f"unknown setting '{name}': did you mean '{nearest(name, fields)}'?"
                )
        for name, field in fields.items():
            if field.default is MISSING and values.get(name) in (None, [], ()):
                wanted = " or ".join(map(str, field.choices)) or "it"
                raise UserError(
                    f"{field.flag} is missing: give {wanted}, or set {name} in aphasia.toml"
                )
        return cls(**values)


def _describe(field: dataclasses.Field[Any], hint: Any) -> Field:
    if get_origin(hint) is UnionType:
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    repeated = get_origin(hint) is tuple
    if repeated:
        hint = get_args(hint)[0]
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    kind = type(choices[0]) if choices else hint
    return Field(field.name, kind, choices, repeated, field.default, **field.metadata)
