"""Reaching an MLflow store: a server, or a folder that holds a SQLite file."""

import logging
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

from filelock import FileLock

from aphasia_dist.environment import registry_folder
from aphasia_dist.files import atomic_path, cached_file
from aphasia_dist.problems import UserError
from aphasia_dist.settings.model_names import registry_server

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"
TRACKING_URI, REGISTRY_URI = "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"
FIRST_ANSWER_SECONDS = 15
TURN_SECONDS = 600  # another job may be copying a large model into the store
# MLflow's own defaults wait for many minutes on a server that is down.
MLFLOW_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # NFS shows one machine another's changes only in a file that was closed and opened again.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}


class StoreFailure(UserError):
    """The store is down, damaged or refusing."""

    def __init__(self, store: Store, cause: str) -> None:
        super().__init__(f"the MLflow store ({store.label}) failed: {cause}")
        self.store, self.cause = store, cause


@dataclass(frozen=True)
class Store:
    address: str
    registry_address: str
    label: str  # for messages; a server's address could hold a password
    folder: Path | None = None

    @classmethod
    def for_runs(cls, out: Path) -> Self:
        return cls.for_models() if os.environ.get(TRACKING_URI) else cls.in_folder(out)

    @classmethod
    def for_models(cls) -> Self:
        if not (registry := registry_server()):
            return cls.in_folder(registry_folder())
        label = " or ".join(filter(os.environ.get, (TRACKING_URI, REGISTRY_URI)))
        return cls(os.environ.get(TRACKING_URI) or registry, registry, label)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        address = _address(folder.absolute() / DATABASE)
        return cls(address, address, str(folder / DATABASE), folder.absolute())

    @property
    def artifacts(self) -> str | None:
        """Where a new experiment's files go, unless a server decides."""
        return (self.folder / ARTIFACTS).as_uri() if self.folder else None

    @property
    def is_unused(self) -> bool:
        return bool(self.folder and not (self.folder / DATABASE).exists())

    @contextmanager
    def client(self) -> Iterator[Any]:
        """An `MlflowClient`. Whatever goes wrong with it in the block is a `StoreFailure`.

        One process at a time has a SQLite file: its own locks are unsafe on network file systems.
        """
        for name, value in MLFLOW_DEFAULTS.items():
            os.environ.setdefault(name, value)
        try:
            with _silence(), ExitStack() as turns:
                from mlflow import MlflowClient

                def connect() -> Any:
                    client = MlflowClient(self.address, self.registry_address)
                    client.search_experiments(max_results=1)
                    return client

                for database in _databases(self.address, self.registry_address):
                    database.parent.mkdir(parents=True, exist_ok=True)
                    lock = database.with_name(f".{database.name}.lock")
                    turns.enter_context(FileLock(lock, timeout=TURN_SECONDS))
                if self.folder:
                    _prepare_database(self.folder / DATABASE)
                yield connect() if self.folder else _in_time(connect)
        except UserError:
            raise
        except Exception as error:  # each kind of store has errors of its own
            raise StoreFailure(self, _cause(error)) from error


def empty_database() -> Path:
    """Making MLflow's tables takes 7 s, and copying them no time."""
    return cached_file(f"mlflow/empty-{version('mlflow')}.db", _create_database)


def _cause(error: BaseException) -> str:
    """Not the error's text, which could quote the address, password included."""
    deepest = error
    while deeper := deepest.__cause__ or deepest.__context__:
        deepest = deeper
    if isinstance(deepest, TimeoutError):
        return "no answer"
    if isinstance(deepest, OSError) and deepest.strerror:
        return deepest.strerror
    if isinstance(deepest, sqlite3.Error):
        return str(deepest)
    return getattr(error, "error_code", None) or type(error).__name__


def _prepare_database(database: Path) -> None:
    if not database.exists():
        with atomic_path(database) as partial:
            shutil.copyfile(empty_database(), partial)
    # MLflow would retry a damaged database for minutes.
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("pragma schema_version")


def _create_database(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    # With no root given, the default experiment would record the working folder.
    SqlAlchemyStore(_address(path), "mlflow-artifacts:/").engine.dispose()


def _address(database: Path) -> str:
    # MLflow makes the address's folder without unquoting it, so spaces and accents stay as is.
    return "sqlite:///" + "".join(quote(each) if each in "%?" else each for each in str(database))


def _databases(*addresses: str) -> list[Path]:
    """The SQLite files among them, in an order that every process locks them in."""
    paths = (each.partition(":///")[2] for each in addresses if each.startswith("sqlite"))
    return sorted({Path(unquote(each.partition("?")[0])).resolve() for each in paths if each})


def _in_time(connect: Callable[[], Any]) -> Any:
    """A database's driver has no timeout that we can set, so a thread waits in our place."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(FIRST_ANSWER_SECONDS)


@contextmanager
def _silence() -> Iterator[None]:
    """MLflow and its migrations set their own log levels as they load."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)
