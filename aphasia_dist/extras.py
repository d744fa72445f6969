"""The libraries of the package's extras, which an installation may lack."""

from importlib.util import find_spec

from aphasia_dist.problems import UserError

RAY_TRAIN = ("ray", "fsspec", "pandas", "pyarrow")


def missing(*modules: str) -> list[str]:
    return [name for name in modules if find_spec(name) is None]


def require(*modules: str, extra: str = "train", purpose: str = "training") -> None:
    if absent := missing(*modules):
        raise UserError(
            f"{purpose} needs {', '.join(absent)}: run pip install '.[{extra}]', "
            "with your checkout, wheel or git URL for the dot"
        )
