"""Loading and rewriting graphs."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Mapping, Sequence
from ctypes import byref, c_size_t, string_at
from typing import Any, Literal, NamedTuple, Optional, Protocol, Union

import numpy as np

from ._library import JSON, TEXT, COptions, CRuleSources, Error, Handle, c_string, c_strings, call_for_text, library


class GraphDef(Protocol):
    """TensorFlow's message, which this package never imports."""

    def SerializeToString(self) -> bytes: ...


Path = Union[str, "os.PathLike[str]"]
Source = Union[Path, bytes, GraphDef]
Shapes = Mapping[str, Sequence[Optional[int]]]
TARGETS = ("tensorflow", "stock", "runtime", "ready")


class Report(dict[str, Any]):
    """What `rewrite --json` prints. As a string, it is what `rewrite` prints."""

    text = ""

    def __str__(self) -> str:
        return self.text


class Rewritten(NamedTuple):
    graph: Any
    """A GraphDef if one was given, and otherwise the bytes of one."""
    report: Report


def load_graph(source: Source, signature: str | None) -> Handle:
    if isinstance(source, (str, os.PathLike)):
        key = None if signature is None else c_string(signature)
        return Handle(library.rw_graph_free, library.rw_graph_load, c_string(source), key)
    data = bytes(source) if isinstance(source, (bytes, bytearray, memoryview)) else source.SerializeToString()
    return Handle(library.rw_graph_free, library.rw_graph_parse, data, len(data))


def c_options(
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    shapes: Shapes | None,
    values: Mapping[str, Any] | None,
) -> COptions:
    def sizes(shape: Sequence[int | None]) -> str:
        return ",".join("?" if size is None else str(size) for size in shape)

    def text(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(np.asarray(value).tolist())

    return COptions(
        c_strings(inputs),
        c_strings(outputs),
        c_strings([f"{name}={sizes(shape)}" for name, shape in (shapes or {}).items()]),
        c_strings([f"{name}={text(value)}" for name, value in (values or {}).items()]),
    )


@functools.cache
def shipped_rules() -> Handle:
    return Handle(library.rw_rules_free, library.rw_rules_load, None)


def load_rules(paths: Sequence[Path], texts: Sequence[str], disable: Sequence[str]) -> Handle:
    if not (paths or texts or disable):
        return shipped_rules()
    sources = CRuleSources(c_strings(paths), c_strings(texts), c_strings(disable))
    return Handle(library.rw_rules_free, library.rw_rules_load, sources)


def apply_rules(graph: Handle, rules: Handle | None, options: COptions) -> tuple[bytes, Report]:
    result = Handle(library.rw_graph_free, library.rw_rewrite, graph, rules, options)
    report = Report(json.loads(call_for_text(library.rw_graph_report, result, JSON)))
    report.text = call_for_text(library.rw_graph_report, result, TEXT)
    size = c_size_t()
    data = Handle(library.rw_free, library.rw_graph_serialize, result, byref(size))
    return string_at(data._as_parameter_, size.value), report


def rewrite(
    source: Source,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    shapes: Shapes | None = None,
    values: Mapping[str, Any] | None = None,
    signature: str | None = None,
    rules: Sequence[Path] = (),
    rule_texts: Sequence[str] = (),
    disable: Sequence[str] = (),
    target: Literal["tensorflow", "stock", "runtime", "ready"] = "tensorflow",
) -> Rewritten:
    """Rewrites a model, given as a path, as bytes or as a GraphDef. The keywords are the command's flags."""
    if target not in TARGETS:
        raise Error(f"the target is one of {', '.join(TARGETS)}, not {target!r}")
    options = c_options(inputs, outputs, shapes, values)
    options.target = TARGETS.index(target)
    loaded = load_rules(rules, rule_texts, disable)
    data, report = apply_rules(load_graph(source, signature), loaded, options)
    parse = getattr(type(source), "FromString", bytes)
    return Rewritten(parse(data), report)
