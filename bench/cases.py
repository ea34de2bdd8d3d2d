"""A case is a folder with graph.pb, and a case.json whose runs name inputs and TensorFlow's answers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Run:
    folder: Path
    index: int
    cache: Path  # where the case's converted forms are kept

    @property
    def graph(self) -> Path:
        return self.folder / "graph.pb"

    def arrays(self, side: str) -> Arrays:
        """The "inputs" or the "outputs"."""
        files = describe(self.folder)["runs"][self.index][side]
        return {name: np.load(self.folder / file) for name, file in files.items()}

    @property
    def boundary(self) -> list[str]:
        """The flags that name its inputs and outputs to the command."""
        run = describe(self.folder)["runs"][self.index]
        return ["--inputs", ",".join(run["inputs"]), "--outputs", ",".join(run["outputs"])]

    @property
    def title(self) -> str:
        if len(describe(self.folder)["runs"]) == 1:
            return self.folder.name
        return f"{self.folder.name}, batch {len(next(iter(self.arrays('inputs').values())))}"

    def is_answered_by(self, results: Sequence[np.ndarray], tolerance: float) -> bool:
        """The tolerance is a share of the largest value in each tensor."""
        wanted = list(self.arrays("outputs").values())
        return len(results) == len(wanted) and all(
            got.shape == want.shape and np.abs(got - want).max() <= tolerance * max(np.abs(want).max(), 0.1)
            for got, want in zip(results, wanted)
        )


def describe(folder: Path) -> dict:
    return json.loads((folder / "case.json").read_text())


def runs_of(folder: Path, caches: Path) -> list[Run]:
    return [Run(folder, index, caches / folder.name) for index in range(len(describe(folder)["runs"]))]
