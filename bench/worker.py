"""Keeps each engine in a process of its own, so that none shares a thread pool or a heap with another."""

from __future__ import annotations

import multiprocessing
import os
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, NamedTuple

from cases import Arrays, Run
from engines import ENGINES, OURS, Loaded, form_path

# Ours is held to the conformance tolerance. A peer only has to be computing the same thing.
OUR_TOLERANCE, PEER_TOLERANCE = 1e-4, 1e-2

Ask = Callable[..., Any]

# What this process has loaded, by form, with the inputs that it reads.
loaded: dict[str, tuple[Loaded, Arrays]] = {}


@contextmanager
def worker(log: Path) -> Iterator[Ask]:
    """Gives a function that makes a call in a new process, whose chatter goes to the log."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), divert_output, (log,)) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def divert_output(log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)


class Start(NamedTuple):
    seconds: float  # from the model's file to the first answer
    megabytes: float  # by which that raised the peak of resident memory


def memory_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


def load(engine: str, form: str, run: Run, threads: int) -> Start | None:
    """Gives None if a peer refuses the model or answers wrongly. For ours, either is an error."""
    path = form_path(run, form)
    feeds, names = run.arrays("inputs"), list(run.arrays("outputs"))
    ENGINES[engine].start()
    memory, start = memory_megabytes("VmRSS"), time.perf_counter()
    try:
        opened = ENGINES[engine].load(path, threads, feeds, names)
        opened.answer()
        cost = Start(time.perf_counter() - start, memory_megabytes("VmHWM") - memory)
        model = opened.bind()
        model.call()
        if not run.is_answered_by(model.results(), OUR_TOLERANCE if engine == OURS else PEER_TOLERANCE):
            raise ValueError(f"{engine} gives a wrong answer for {run.title}")
    except Exception as error:
        if engine == OURS:
            raise
        print(f"{engine}, {path}: {error}", flush=True)
        return None
    loaded[form] = model, feeds
    return cost


def unload() -> None:
    loaded.clear()


def median_microseconds(form: str, seconds: float) -> float:
    """The first third of the time warms caches and threads, and is not counted."""
    call = loaded[form][0].call
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 3 :]) * 1e6
