"""Installing what PyPI lacks from conda-forge, with no conda on the machine."""

import asyncio
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve
from rattler.networking import Client
from rattler.package_streaming import download_and_extract

from aphasia_dist.problems import UserError

KALDI = "kaldi ==5.5.1172 cpu*"
SPACY_MODEL = "spacy-model-en_core_web_sm ==3.8.0"


def install_kaldi(folder: Path) -> None:
    asyncio.run(_install_kaldi(folder.absolute()))


def install_spacy_model() -> None:
    """Into the Python that runs this."""
    asyncio.run(_install_spacy_model(Path(sysconfig.get_path("purelib"))))


async def _install_kaldi(folder: Path) -> None:
    packages = await solve(["conda-forge"], [KALDI], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=sys.stderr.isatty())


async def _install_spacy_model(site_packages: Path) -> None:
    found = await Gateway().query(["conda-forge"], ["noarch"], [SPACY_MODEL], recursive=False)
    package = max(record for records in found for record in records)
    with tempfile.TemporaryDirectory() as folder:
        # rattler accepts a download whose checksum is wrong.
        sha256, _ = await download_and_extract(Client(), package.url, Path(folder))
        if sha256 != package.sha256:
            raise UserError(f"{package.file_name} does not match its checksum: try again")
        shutil.copytree(Path(folder) / "site-packages", site_packages, dirs_exist_ok=True)
