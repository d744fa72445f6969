"""Strong posteriors from Kaldi's lattices, as in the paper. The reference for our own search."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from aphasia_dist.environment import cache_folder
from aphasia_dist.posteriors.forward_backward import BEAM_WIDENINGS
from aphasia_dist.posteriors.graph import Graph, Indices
from aphasia_dist.posteriors.lattice import LATTICE_BEAM_SHARE
from aphasia_dist.posteriors.trellis import MAX_ACTIVE, Posteriors
from aphasia_dist.problems import UserError

DECODER = "latgen-faster-mapped"


def fetched_kaldi() -> Path:
    """Where `aphasia prefetch` installs it."""
    return cache_folder() / "kaldi"


def kaldi_folder() -> Path:
    """Kaldi's programs: under `KALDI_ROOT`, from `make kaldi` or `prefetch`, or on the path."""
    roots = [os.environ.get("KALDI_ROOT"), Path(sys.prefix).parent / ".kaldi", fetched_kaldi()]
    folders = [str(Path(root) / "bin") for root in roots if root]
    found = shutil.which(DECODER, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if not found:
        raise UserError(
            "Kaldi is not installed: run `make kaldi` or `aphasia prefetch --kaldi`, "
            "or set KALDI_ROOT"
        )
    return Path(found).parent


def run_kaldi(program: str, *arguments: str, folder: Path, stdin: bytes = b"") -> bytes:
    """Run in `folder`, so that no user's path meets Kaldi's syntax for pipes and options."""
    done = subprocess.run(
        [kaldi_folder() / program, *arguments],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each program is given one core
        input=stdin,
        capture_output=True,
    )
    log = done.stderr.decode(errors="replace")
    # Programs also exit with 1 when every utterance failed, which the caller finds for itself.
    if done.returncode not in (0, 1) or "ERROR" in log or "FATAL" in log:
        errors = [line for line in log.splitlines() if "ERROR" in line or "FATAL" in line]
        raise UserError(f"Kaldi's {program} failed: {(errors or [log[-300:]])[0]}")
    return done.stdout


class KaldiLattices:
    def __init__(self, graph: Graph, columns: Indices, acoustic_scale: float, beam: float) -> None:
        """`columns` says where each of the graph's units counts in the result."""
        self.columns, self.acoustic_scale, self.beam = columns.tolist(), acoustic_scale, beam
        self._scratch = tempfile.TemporaryDirectory(prefix="aphasia-kaldi-")
        self.folder = Path(self._scratch.name)
        (self.folder / "model").write_text(_transition_model(len(columns)))
        compiled = run_kaldi("fstcompile", folder=self.folder, stdin=_fst_text(graph).encode())
        run_kaldi(
            "fstconvert", "--fst_type=const", "-", "graph", folder=self.folder, stdin=compiled
        )

    def __call__(self, log_posteriors: Sequence[Posteriors]) -> list[Posteriors | None]:
        """(frames, units) for each utterance, or None if no path ends even in the widest beam."""
        found: dict[int, Posteriors] = {}
        for widening in BEAM_WIDENINGS:
            left = {i: scores for i, scores in enumerate(log_posteriors) if i not in found}
            if left:
                found |= self.parse(self.decode(left, self.beam * widening))
        return [found.get(index) for index in range(len(log_posteriors))]

    def decode(self, log_posteriors: Mapping[int, Posteriors], beam: float) -> bytes:
        """Kaldi's own part of the work: lattices, then their posteriors as a text archive."""
        import kaldiio  # which a served model may lack

        archive = io.BytesIO()
        kaldiio.save_ark(archive, {str(index): each for index, each in log_posteriors.items()})
        scale = f"--acoustic-scale={self.acoustic_scale}"
        lattices = run_kaldi(
            *(DECODER, scale, f"--beam={beam}", f"--lattice-beam={beam * LATTICE_BEAM_SHARE}"),
            # Determinising would keep one alignment of each word sequence, and lose the rest.
            *(f"--max-active={MAX_ACTIVE}", "--determinize-lattice=false", "--allow-partial=false"),
            *("model", "graph", "ark:-", "ark:-"),
            folder=self.folder,
            stdin=archive.getvalue(),
        )
        return run_kaldi(
            "lattice-to-post", scale, "ark:-", "ark,t:-", folder=self.folder, stdin=lattices
        )

    def parse(self, archive: bytes) -> dict[int, Posteriors]:
        found: dict[int, Posteriors] = {}
        for line in archive.decode().splitlines():
            key, *frames = line.replace("]", "").split("[")
            posteriors = np.zeros((len(frames), max(self.columns) + 1), np.float32)
            for row, frame in zip(posteriors, map(str.split, frames), strict=True):
                for transition, mass in zip(frame[::2], frame[1::2], strict=True):
                    row[self.columns[int(transition) - 1]] += float(mass)
            posteriors /= posteriors.sum(axis=1, keepdims=True)
            found[int(key)] = posteriors
        return found


def _transition_model(unit_count: int) -> str:
    """One transition for each unit, numbered from 1. Time and weights are the graph's business."""
    phones = range(1, unit_count + 1)
    return f"""<TransitionModel> <Topology> <TopologyEntry>
        <ForPhones> {" ".join(map(str, phones))} </ForPhones>
        <State> 0 <PdfClass> 0 <Transition> 1 1.0 </State> <State> 1 </State>
        </TopologyEntry> </Topology>
        <Triples> {unit_count} {" ".join(f"{phone} 0 {phone - 1}" for phone in phones)} </Triples>
        <LogProbs> [ {"0 " * (unit_count + 1)}] </LogProbs> </TransitionModel>
    """


def _fst_text(graph: Graph) -> str:
    costs = -np.log(np.maximum(graph.weight, 1e-38))
    columns = graph.sources(), graph.target, graph.unit + 1, graph.word + 1, costs
    arcs = map("{} {} {} {} {:.7g}\n".format, *(column.tolist() for column in columns), strict=True)
    finals = (f"{s} {-np.log(graph.final[s]):.7g}\n" for s in np.flatnonzero(graph.final))
    return "".join([*arcs, *finals])
