"""Install conda-forge's Kaldi into the folder given."""

import sys
from pathlib import Path

from aphasia_dist.runtime.conda_forge import install_kaldi

install_kaldi(Path(sys.argv[1]))
