"""Times the rewriter, file to file, beside Python's protobuf only parsing and writing the same graph."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple

ROUNDS = 7

# A child's peak starts from its parent's, so a small process stands in between.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Comparison(NamedTuple):
    nodes: int
    our_seconds: float
    protobuf_seconds: float
    peak_bytes: int


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(command: Path, graph: Path, out: Path) -> Comparison:
    """Each time is the best of the rounds."""
    from tensorflow.core.framework.graph_pb2 import GraphDef

    def ours() -> None:
        subprocess.run([command, graph, out], check=True)

    def protobuf() -> None:
        out.write_bytes(GraphDef.FromString(graph.read_bytes()).SerializeToString())

    rounds = [(seconds_of(ours), seconds_of(protobuf)) for _ in range(ROUNDS)]
    our_times, their_times = zip(*rounds)
    kilobytes = subprocess.check_output([sys.executable, "-S", "-c", PEAK_OF_CHILD, command, "--quiet", graph, out])
    nodes = len(GraphDef.FromString(graph.read_bytes()).node)
    return Comparison(nodes, min(our_times), min(their_times), 1024 * int(kilobytes))
