"""Loads a run in each engine, in float32, at the engine's fastest settings.

Every engine but TensorFlow, which has no such call, is timed with its inputs and outputs already in place.
OpenVINO and TensorFlow Lite also get fixed shapes.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import importlib.util
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from cases import Arrays, Run

OURS = "rewrite"
UNFUSED = "unfused"  # our runtime on the graph as it stands


class Loaded(NamedTuple):
    call: Callable[[], Any]
    results: Callable[[], Any]


class Opened(NamedTuple):
    answer: Callable[[], Any]  # runs once, in the most direct way
    bind: Callable[[], Loaded]


def opened(loaded: Loaded) -> Opened:
    return Opened(loaded.call, lambda: loaded)


def load_ours(path: Path, threads: int, feeds: Arrays, names: list[str], fuses: bool = True) -> Opened:
    import graphrewrite

    rewrite = fuses and path.stem != "ready"
    model = graphrewrite.Model(path, inputs=list(feeds), outputs=names, threads=threads, rewrite=rewrite)

    def bind() -> Loaded:
        call = model.bind(*feeds.values())
        return Loaded(call, call)

    return Opened(functools.partial(model.run, *feeds.values()), bind)


def load_onnxruntime(path: Path, threads: int, feeds: Arrays, names: list[str]) -> Opened:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def bind() -> Loaded:
        binding, results = session.io_binding(), session.run(names, feeds)
        for name, value in feeds.items():
            binding.bind_cpu_input(name, value)
        for name, result in zip(names, results):
            binding.bind_output(name, "cpu", 0, result.dtype, result.shape, result.ctypes.data)
        return Loaded(functools.partial(session.run_with_iobinding, binding), lambda: results)

    return Opened(functools.partial(session.run, names, feeds), bind)


def import_graph(path: Path) -> Any:
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), name="")
    return graph


def load_tensorflow(path: Path, threads: int, feeds: Arrays, names: list[str]) -> Opened:
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads)
    session = tf.compat.v1.Session(graph=import_graph(path), config=config)
    call = functools.partial(session.make_callable(names, list(feeds)), *feeds.values())
    return opened(Loaded(call, call))


def load_tflite(path: Path, threads: int, feeds: Arrays, names: list[str]) -> Opened:
    import tensorflow as tf

    lite = tf.lite.Interpreter(model_path=str(path), num_threads=threads)
    lite.allocate_tensors()
    for detail, value in zip(lite.get_input_details(), feeds.values()):
        lite.set_tensor(detail["index"], value)
    return opened(Loaded(lite.invoke, lambda: [lite.get_tensor(port["index"]) for port in lite.get_output_details()]))


class Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int64), ("dims", ctypes.POINTER(ctypes.c_int64)))


class PartialShape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int64 * 2), ("dims", ctypes.c_void_p))


class OpenVino:
    """The C library in the wheel, which costs less for each call than the Python package."""

    def __init__(self) -> None:
        spec = importlib.util.find_spec("openvino")
        assert spec and spec.origin, "openvino is not installed"
        self.library = ctypes.CDLL(str(next(Path(spec.origin).parent.glob("libs/libopenvino_c.so*"))))

    def do(self, name: str, *arguments: Any) -> None:
        if getattr(self.library, "ov_" + name)(*arguments):
            raise RuntimeError(f"ov_{name} failed")

    def new(self, name: str, *arguments: Any, after: tuple[bytes, ...] = ()) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        self.do(name, *arguments, ctypes.byref(made), *after)
        return made

    def array(self, request: ctypes.c_void_p, name: str, dtype: Any) -> np.ndarray:
        tensor, shape = self.new("infer_request_get_tensor", request, name.encode()), Shape()
        self.do("tensor_get_shape", tensor, ctypes.byref(shape))
        dims = shape.dims[: shape.rank]
        memory = ctypes.c_char * (int(np.prod(dims)) * np.dtype(dtype).itemsize)
        return np.frombuffer(memory.from_address(self.new("tensor_data", tensor).value or 0), dtype).reshape(dims)


def load_openvino(path: Path, threads: int, feeds: Arrays, names: list[str]) -> Opened:
    ov = OpenVino()
    core = ov.new("core_create")
    model = ov.new("core_read_model", core, bytes(path), None)
    for name, value in feeds.items():
        shape, dims = PartialShape(), (ctypes.c_int64 * value.ndim)(*value.shape)
        ov.do("partial_shape_create_static", ctypes.c_int64(value.ndim), dims, ctypes.byref(shape))
        ov.do("model_reshape_input_by_name", model, name.encode(), shape)
    hints = {"INFERENCE_NUM_THREADS": str(threads), "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    settings = tuple(text.encode() for pair in hints.items() for text in pair)
    compiled = ov.new("core_compile_model", core, model, b"CPU", ctypes.c_size_t(len(settings)), after=settings)
    request = ov.new("compiled_model_create_infer_request", compiled)
    for name, value in feeds.items():
        ov.array(request, name, value.dtype)[...] = value
    call = functools.partial(ov.library.ov_infer_request_infer, request)
    return opened(Loaded(call, lambda: [ov.array(request, name, np.float32) for name in names]))


class Engine(NamedTuple):
    start: Callable[[], Any]  # loads the engine's code, which does not count as loading a model
    load: Callable[[Path, int, Arrays, list[str]], Opened]
    forms: tuple[str, ...]


def importer(module: str) -> Callable[[], Any]:
    return functools.partial(importlib.import_module, module)


ENGINES = {
    OURS: Engine(importer("graphrewrite"), load_ours, ("graph", "ready")),
    UNFUSED: Engine(importer("graphrewrite"), functools.partial(load_ours, fuses=False), ("graph",)),
    "ONNX Runtime": Engine(importer("onnxruntime"), load_onnxruntime, ("native", "onnx")),
    "OpenVINO": Engine(OpenVino, load_openvino, ("native", "onnx", "graph")),
    "TensorFlow": Engine(importer("tensorflow"), load_tensorflow, ("graph",)),
    "TF Lite": Engine(importer("tensorflow"), load_tflite, ("tflite",)),
}
PEERS = tuple(engine for engine in ENGINES if engine not in (OURS, UNFUSED))


def form_path(run: Run, form: str) -> Path:
    """The graph as it is; rewritten; as tf2onnx converts it; rebuilt on ONNX's own recurrent ops; or for TF Lite."""
    files = {"ready": "ready.pb", "onnx": "converted.onnx", "native": "native.onnx", "tflite": f"run{run.index}.tflite"}
    return run.graph if form == "graph" else run.cache / files[form]


def forms_of(engine: str, run: Run) -> tuple[str, ...]:
    """OpenVINO takes minutes to compile an unrolled layer, so it gets only the native form where there is one."""
    if engine == "OpenVINO" and form_path(run, "native").exists():
        return ("native",)
    return tuple(form for form in ENGINES[engine].forms if form_path(run, form).exists())
