"""Encrypting a model's private files with the lab's key, which MLflow never gets.

Leaving them out would make the registered model another model. Hashing their words would not
hide them: a word's place in a graph spells it.
"""

import hmac
import secrets
import shutil
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from aphasia_dist.corpus.seen_people import SeenPeople, key_file
from aphasia_dist.problems import UserError

SEALED = ".sealed"
NONCE_BYTES = 12


def sealed(content: bytes, name: str) -> bytes:
    """`name` is the file's place in the model, and it opens under no other."""
    if not key_file().exists():
        SeenPeople.of([])  # makes the key
    nonce = secrets.token_bytes(NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, content, name.encode())


def sealed_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob(f"*{SEALED}"))


def unseal(folder: Path) -> None:
    """Replace each sealed file under `folder` by its content."""
    for path in sealed_files(folder):
        name = path.relative_to(folder).as_posix().removesuffix(SEALED)
        (folder / name).write_bytes(_opened(path.read_bytes(), name))
        path.unlink()


def unsealed_view(folder: Path, view: Path) -> None:
    """Fill `view` with links to the files of `folder`, which stays as it is, and unseal those."""

    def link(source: str, target: str) -> None:
        Path(target).symlink_to(Path(source).absolute())

    shutil.copytree(folder, view, copy_function=link, dirs_exist_ok=True)
    for inner, _, _ in view.walk():
        inner.chmod(0o700)  # copying took over the modes of `folder`
    unseal(view)


def _opened(content: bytes, name: str) -> bytes:
    fault = "there is none at"
    if key_file().exists():
        try:
            return _cipher().decrypt(content[:NONCE_BYTES], content[NONCE_BYTES:], name.encode())
        except InvalidTag, ValueError:
            fault = "it is not the one at"
    raise UserError(
        f"the model's {name} is sealed with the key of the lab that trained it, and {fault} "
        f"{key_file()}: get that lab's people.key, and name it in APHASIA_KEY_FILE"
    )


def _cipher() -> AESGCM:
    # Names are hashed with SHA-256 under the same key, so no hash can be this value.
    return AESGCM(hmac.digest(key_file().read_bytes().strip(), b"sealed files", "sha512")[:32])
