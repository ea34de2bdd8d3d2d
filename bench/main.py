"""Times the runtime beside its peers, and prints tables in Markdown. docs/performance.md describes the method."""

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import convert
import large_graphs
import rewriter
import roofline
import worker
from cases import Run, runs_of
from engines import OURS, PEERS, UNFUSED, forms_of

PARTS = ("speed", "extra", "public", "load", "rewriter")
SETTLE_SECONDS = 0.06  # for the threads of the engine before to stop spinning
LOADS = 3  # each in a new process, of which the best counts
HOPELESS = 1.6  # a form that takes this many times as long as the best peer is not timed again


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(columns)
    print("|---" + "|---:" * (len(columns) - 1) + "|")


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.build / "bench"
        self.command: Path = options.build / "rewrite"
        self.log = self.folder / "log.txt"
        self.log.write_text("")
        self.peers = () if options.alone else PEERS
        self.engines = (OURS, UNFUSED, *self.peers)

    def runs_in(self, cases: Path) -> list[Run]:
        folders = [path.parent for path in sorted(cases.glob("*/case.json"))]
        chosen = [folder for folder in folders if re.search(self.options.only, folder.name)]
        runs = [run for folder in chosen for run in runs_of(folder, self.folder / "converted")]
        with worker.worker(self.log) as ask:
            for run in runs:
                if not convert.converted_mark(run).exists():
                    ask(convert.convert, run)
                convert.to_ready(self.command, run)
        return runs

    def extra_runs(self) -> list[Run]:
        if not (self.folder / "extra" / "made").exists():
            with worker.worker(self.log) as ask:
                ask(convert.make_extra_models, self.folder / "extra", self.folder / "converted")
            (self.folder / "extra" / "made").touch()
        return self.runs_in(self.folder / "extra")

    def machine(self, run: Run) -> roofline.Machine:
        report = subprocess.run(
            [self.command, "bench", run.graph, "--runs=1", "--json"], check=True, stdout=subprocess.PIPE
        ).stdout
        isa = json.loads(report)["isa"]
        machine = roofline.Machine.measure(self.folder, isa)
        print(
            f"\nOn {isa}, a core does {2 * machine.multiplications / 1e9:.0f} GFLOP/s, and reads "
            f"{machine.near_bytes / 1e9:.0f} GB/s from its own cache and {machine.far_bytes / 1e9:.0f} GB/s beyond it."
        )
        return machine

    def time_run(self, workers: dict[str, worker.Ask], run: Run, threads: int) -> dict[str, float]:
        """Gives each engine's time in its best form. The forms take turns, so that a slow spell hits them all."""
        times: dict[tuple[str, str], list[float]] = {
            (engine, form): []
            for engine, ask in workers.items()
            for form in (("graph",) if engine == OURS else forms_of(engine, run))
            if ask(worker.load, engine, form, run, threads)
        }
        for turn in range(self.options.rounds):
            best = min((min(found) for (engine, _), found in times.items() if found and engine in PEERS), default=0)
            for (engine, form), found in times.items():
                if turn < 2 or engine == OURS or min(found) < HOPELESS * best:
                    time.sleep(SETTLE_SECONDS)
                    found.append(workers[engine](worker.median_microseconds, form, self.options.seconds))
        for ask in workers.values():
            ask(worker.unload)
        slowest_first = sorted(times, key=lambda key: -statistics.median(times[key]))
        return {engine: statistics.median(times[engine, form]) for engine, form in slowest_first}

    def rooflines(self, runs: list[Run]) -> dict[tuple[Run, int], float]:
        """By run and number of threads."""
        with worker.worker(self.log) as ask:
            works = {run: ask(roofline.model_work, self.command, run) for run in runs}
        machine = self.machine(runs[0])
        return {
            (run, threads): roofline.least_microseconds(machine, works[run], threads)
            for run in runs
            for threads in self.options.threads
        }

    def speed_table(self, title: str, runs: list[Run], with_rooflines: bool = True) -> None:
        if not runs:
            return
        least = self.rooflines(runs) if with_rooflines else {}
        extras = ("Roofline", "Reached") if least else ()
        print_header(f"{title}, in microseconds", "Model", "Threads", *self.engines, "Ratio", *extras)
        ratios = []
        for threads in self.options.threads:
            with ExitStack() as stack:
                workers = {engine: stack.enter_context(worker.worker(self.log)) for engine in self.engines}
                for run in runs:
                    times = self.time_run(workers, run, threads)
                    peers = [times[engine] / times[OURS] for engine in times if engine in PEERS]
                    ratios += [min(peers)] if peers else []
                    cells = [
                        f"{times[engine]:,.{int(times[engine] < 100)}f}" if engine in times else "-"
                        for engine in workers
                    ]
                    cells += [f"{min(peers):.2f}" if peers else "-"]
                    if least:
                        cells += [f"{least[run, threads]:,.0f}", f"{least[run, threads] / times[OURS]:.0%}"]
                    print_row([run.title, threads, *cells])
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"\nOver {len(ratios)} rows the geometric mean is {mean:.2f}, and the least is {min(ratios):.2f}.")

    def first_answer(self, engine: str, forms: tuple[str, ...], run: Run) -> str:
        starts = []
        for form in forms * LOADS:
            with worker.worker(self.log) as ask:
                starts.append(ask(worker.load, engine, form, run, 1))
        found = [start for start in starts if start]
        if not found:
            return "-"
        return f"{min(start.seconds for start in found) * 1e3:,.1f} / {min(start.megabytes for start in found):.0f}"

    def load_table(self, runs: list[Run]) -> None:
        title = "From the file to the first answer: milliseconds / megabytes"
        print_header(title, "Model", f"{OURS}, unconverted", OURS, *self.peers)
        for run in runs:
            if run.index == 0:
                columns: list[tuple[str, tuple[str, ...]]] = [(OURS, ("graph",)), (OURS, ("ready",))]
                columns += [(engine, forms_of(engine, run)) for engine in self.peers]
                print_row([run.folder.name, *(self.first_answer(engine, forms, run) for engine, forms in columns)])

    def large_graphs(self) -> dict[str, Path]:
        graphs = {graph.parent.name: graph for graph in sorted(self.options.corpus.glob("large/*/graph.pb"))}
        graphs |= {name: self.folder / f"{name}.pb" for name in large_graphs.RECIPES}
        chosen = {name: graph for name, graph in graphs.items() if re.search(self.options.only, name)}
        for name, graph in chosen.items():
            if not graph.exists():
                with worker.worker(self.log) as ask:
                    ask(large_graphs.make, large_graphs.RECIPES[name], graph)
        return chosen

    def rewriter_table(self) -> None:
        graphs = self.large_graphs()
        columns = ("Graph", "Nodes", "File, MB", "Peak, MB", OURS, "protobuf", "Ours / protobuf")
        print_header("The rewriter, file to file, in milliseconds", *columns)
        with worker.worker(self.log) as ask:
            for name, graph in graphs.items():
                nodes, ours, theirs, peak = ask(rewriter.compare, self.command, graph, self.folder / "out.pb")
                figures = (nodes, graph.stat().st_size / 1e6, peak / 1e6, ours * 1e3, theirs * 1e3)
                print_row([name, *(f"{figure:,.{int(figure < 10)}f}" for figure in figures), f"{ours / theirs:.1f}"])


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--corpus", type=Path, required=True, help="a folder with speed/, public/ and large/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the models whose names it is found in")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.15, help="that an engine runs for in a round")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    if not (options.corpus / "speed").is_dir() and list(options.parts) != ["extra"]:
        raise SystemExit(f"{options.corpus} has no folder speed/. Name the corpus, or ask for --parts extra alone.")
    bench = Bench(options)
    if "speed" in options.parts:
        bench.speed_table("The corpus", bench.runs_in(options.corpus / "speed"))
    if "extra" in options.parts:
        bench.speed_table("Models that were not tuned to", bench.extra_runs())
    if "public" in options.parts:
        firsts = [run for run in bench.runs_in(options.corpus / "public") if run.index == 0]
        bench.speed_table("Public models", firsts, with_rooflines=False)
    if "load" in options.parts:
        bench.load_table(bench.runs_in(options.corpus / "speed"))
    if "rewriter" in options.parts:
        bench.rewriter_table()


if __name__ == "__main__":
    main()
