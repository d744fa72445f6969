"""Times each command through each interface, at each size, beside the least that it must do."""

import argparse
import dataclasses
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import product
from pathlib import Path

from ratios import argument_parser
from timing.cases import CASES
from timing.interfaces import INTERFACES, Call, filled, has_interface, local_cluster
from timing.materials import MODELS, Materials
from timing.process_tree import Cost, cost_of
from timing.sizes import SIZES
from timing.table import cell_name, markdown

import aphasia_dist
from aphasia_dist.digests import digest_of, file_digest
from aphasia_dist.files import write_atomically

LIMITS = [sys.executable, "-m", "timing.limits"]


class Bench:
    def __init__(self, given: argparse.Namespace, stack: ExitStack) -> None:
        self.given, self.prefix, self.stack = given, shlex.split(given.prefix), stack
        self.models = {name: path.resolve() for name in MODELS if (path := getattr(given, name))}
        corpus = given.corpus.resolve()
        inputs = [corpus if corpus.is_dir() else corpus.parent, *self.models.values()]
        self.folder = given.out.resolve() / digest_of(str(corpus), *map(_stamps, inputs))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.cluster = cache(lambda: stack.enter_context(local_cluster(self.prefix, self.folder)))
        sources = sorted(Path(aphasia_dist.__file__).parent.rglob("*.py"))
        self.revision = digest_of(self.folder.name, given.prefix, list(map(file_digest, sources)))
        # The user's own registry, server and cluster are left alone.
        for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "RAY_ADDRESS"):
            os.environ.pop(name, None)
        os.environ["APHASIA_REGISTRY"] = str(self.folder / "registry")
        paths = [Path(__file__).parent, Path(aphasia_dist.__file__).parents[1]]
        os.environ["PYTHONPATH"] = os.pathsep.join(str(each.resolve()) for each in paths)

    def cells(self) -> Iterator[tuple[str, str, str]]:
        """Small sizes first, since they fill the caches, and each size's jobs together."""
        chosen = self.given.interfaces
        for size in filter(self.given.sizes.__contains__, SIZES):
            for interfaces in ([each for each in chosen if each != "job"], {"job"} & set(chosen)):
                for name, interface in product(self.given.commands, interfaces):
                    if size in CASES[name].sizes and has_interface(CASES[name], interface):
                        yield name, size, interface

    def measure(self, name: str, size: str, interface: str) -> Cost:
        materials = Materials(self.given.corpus.resolve(), size, self.folder, self.models)
        case, servers = CASES[name], []
        out = materials.out_of(name if interface == "cli" else "other")
        if interface != "job":  # even an idle cluster takes some of the processor
            self.stack.close()
            self.cluster.cache_clear()
        if interface == "limit":
            command = [*LIMITS, *filled(case.limit, materials)]
        elif interface == "job":
            call = Call.of(case, materials, out)
            address, *servers = self.cluster()
            command = call.job(address)
        else:
            call = Call.of(case, materials, out, interface)
            command = call.python() if interface == "python" else call.cli()
        shutil.rmtree(out, ignore_errors=True)
        return cost_of([*self.prefix, *command], self.folder, servers)


def _stamps(folder: Path) -> list[tuple[str, int]]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return [(str(each), each.stat().st_mtime_ns) for each in files]


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/bench"))
    for flag, names in (
        ("sizes", SIZES),
        ("commands", CASES),
        ("interfaces", ["limit", *INTERFACES]),
    ):
        parser.add_argument(f"--{flag}", nargs="+", choices=list(names), default=list(names))
    for name, command in MODELS.items():
        parser.add_argument(
            f"--{name}", type=Path, help=f"a model of {command} (default: train one)"
        )
    parser.add_argument("--repeats", type=int, default=2, help="of small sizes; the fastest counts")
    parser.add_argument("--prefix", default="", help="run each under this, such as 'taskset -c 0'")
    given = parser.parse_args()
    path = given.out / "timing.json"
    with ExitStack() as stack:
        bench = Bench(given, stack)
        costs = json.loads(path.read_bytes()) if path.exists() else {}
        names = {cell_name(*cell): cell for cell in bench.cells()}
        for name, cell in names.items():
            if costs.get(name, {}).get("revision") != bench.revision or costs[name]["failure"]:
                repeats = 1 if SIZES[cell[1]].is_large else given.repeats
                runs = [bench.measure(*cell) for _ in range(repeats)]
                cost = min(runs, key=lambda each: (not each.failure, each.wall_seconds))
                costs[name] = dataclasses.asdict(cost) | {"revision": bench.revision}
                write_atomically(path, json.dumps(costs, indent=1))
                print(f"{name}: {cost}", file=sys.stderr)
    current = {name: each for name, each in costs.items() if each["revision"] == bench.revision}
    table = markdown(current, given.commands, given.sizes)
    write_atomically(given.out / "timing.md", table)
    if given.json:
        write_atomically(given.json, json.dumps(current, indent=1))
    print(table, end="")
    return any(costs[name]["failure"] for name in names)


if __name__ == "__main__":
    sys.exit(main())
