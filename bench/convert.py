"""Makes the forms of a case that the engines read. Those of the peers are made in a worker, as they need TensorFlow."""

from __future__ import annotations

import subprocess
from pathlib import Path

from cases import Run
from engines import form_path


def to_onnx(run: Run) -> None:
    import tensorflow as tf
    import tf2onnx

    tf2onnx.convert.from_graph_def(
        tf.compat.v1.GraphDef.FromString(run.graph.read_bytes()),
        input_names=list(run.arrays("inputs")),
        output_names=list(run.arrays("outputs")),
        opset=17,
        output_path=str(form_path(run, "onnx")),
    )


def to_native_onnx(run: Run) -> None:
    import native_onnx

    if run.folder.name in native_onnx.BUILDERS:
        model = native_onnx.Model(run)
        model.save(native_onnx.BUILDERS[run.folder.name](model))


def to_tflite(run: Run) -> None:
    import tensorflow as tf

    shapes = {name.split(":")[0]: list(value.shape) for name, value in run.arrays("inputs").items()}
    outputs = [name.split(":")[0] for name in run.arrays("outputs")]
    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(str(run.graph), list(shapes), outputs, shapes)
    form_path(run, "tflite").write_bytes(converter.convert())


def to_ready(command: Path, run: Run) -> None:
    ready = form_path(run, "ready")
    subprocess.run([command, "--quiet", "--target", "ready", *run.boundary, run.graph, ready], check=True)


def converted_mark(run: Run) -> Path:
    return run.cache / f"run{run.index}.converted"


def convert(run: Run) -> None:
    run.cache.mkdir(parents=True, exist_ok=True)
    to_native_onnx(run)
    for converter in (to_onnx, to_tflite) if run.index == 0 else (to_tflite,):
        try:
            converter(run)
        except Exception as error:  # a converter that refuses leaves its peer without that form
            print(f"{converter.__name__}, {run.title}: {error}", flush=True)
    converted_mark(run).touch()


def make_extra_models(cases: Path, caches: Path) -> None:
    import extra_models

    extra_models.make(cases, caches)
