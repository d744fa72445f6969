#!/bin/sh
# The steps that make an image, for aphasia.def and the Dockerfile alike:
#     install.sh FOLDER cuda|cpu [TORCH_INDEX [EXTRAS]]
# FOLDER holds the project's wheel and constraints.txt. The base is Debian or Ubuntu with Python.
set -eu

sources=$1
case $2 in
    cuda) torch_index=${3:-https://pypi.org/simple} ;;  # these wheels bring CUDA, cuDNN and NCCL
    cpu) torch_index=${3:-https://download.pytorch.org/whl/cpu} ;;
    *) echo "VARIANT is cuda or cpu, not '$2'" >&2; exit 1 ;;
esac
extras=${4:-cantonese,clinical,cluster,kaldi,nemo,parakeet,speechbrain,train}
set -- "$sources"/*.whl
if [ $# != 1 ] || [ ! -f "$1" ]; then
    echo "WHEEL must name one wheel of aphasia-dist" >&2
    exit 1
fi
wheel=$1
umask 022  # whoever builds the image, anyone runs it

# pocketsphinx compiles as it installs; Triton compiles as it runs, and DeepSpeed asks for a compiler.
# KubeRay probes its pods with wget. A build without privileges has no second user for apt to become.
apt="apt-get --quiet --yes --option APT::Sandbox::User=root"
$apt update
DEBIAN_FRONTEND=noninteractive $apt install --no-install-recommends g++ make wget
rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

venv=/opt/aphasia/venv
scratch=/opt/aphasia/scratch
export XDG_CACHE_HOME=$scratch UV_SYSTEM_CERTS=true UV_CONSTRAINT="$sources/constraints.txt"
export VIRTUAL_ENV=$venv PATH="$venv/bin:$PATH"
python3 -m venv $venv
pip install --quiet --constraint "$UV_CONSTRAINT" uv
uv pip install --no-deps --default-index "$torch_index" torch torchaudio
# The image is read-only, so Python could never keep the bytecode that it compiles later.
uv pip install --compile-bytecode "$wheel[$extras]"
python -m compileall -q -x '/(site-packages|tests?|lib2to3)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

ln -s $venv/share/aphasia-dist/jobs $venv/share/aphasia-dist/cluster /opt/aphasia/
python /opt/aphasia/cluster/install_spacy_model.py
python /opt/aphasia/cluster/install_kaldi.py /opt/aphasia/.kaldi  # beside the venv, as in a checkout
rm -rf $scratch
