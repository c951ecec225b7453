"""A connection's plumbing: any operation by name, and the objects that the daemon keeps."""

import math
import os
import threading
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arrays, _core
from ._arrays import Shape
from ._errors import Error, LinAlgError
from ._resident import Kept, Resident, Solver
from ._vocabulary import (
    DEFAULT_OPTIONS,
    EMPTY_REPORT,
    FORMATS,
    OPERATIONS,
    OPTIONS,
    QUERIES,
    REPORT,
    TYPES,
    Operation,
    Report,
    suggestion,
)

Operand: TypeAlias = ArrayLike | Kept | Any  # SciPy's sparse arrays have no types
Result: TypeAlias = Any  # a NumPy array or scalar, a SciPy array or a Resident, by the operands
K = TypeVar("K", bound=Kept)

_latest = threading.local()


def last_report() -> Report:
    """The report of the calling thread's latest call."""
    if not hasattr(_latest, "record"):
        raise LookupError("this thread has made no call")
    return Report(_latest.record)


class Expected(NamedTuple):
    """What is known of an output beforehand. With both a shape and a dtype, NumPy can supply its
    memory, which saves a round trip."""

    name: str
    shape: Shape | None = None
    dtype: np.dtype[Any] | None = None
    kind: int = 0  # a type to convert to
    holder: type[Kept] = Resident


def operand(a: Operand) -> Any:
    """Something with a shape and a dtype that the library takes."""
    return a if isinstance(a, Kept) else _arrays.in_floating_point(a)


def _operation(name: str) -> Operation:
    if name not in OPERATIONS:
        hint = suggestion(name, OPERATIONS)
        raise ValueError(f"libgpulaclient has no operation {name!r}{hint}")
    return OPERATIONS[name]


def _describe(a: Any) -> "_core.Descriptor":
    return a._descriptor() if isinstance(a, Kept) else _arrays.describe(a)


def _describe_output(name: str, out: object) -> "_core.Descriptor":
    if not isinstance(out, np.ndarray):
        raise TypeError(f"{name} must be a NumPy array; keep=True or name= make a resident result")
    if not (descriptor := out.dtype.isnative and _arrays.describe_in_place(out)):
        raise ValueError(f"{name} must be aligned and native, with contiguous rows or columns")
    return descriptor


def _take_keywords(
    op: Operation, keywords: dict[str, Any], inputs: list[Any], outputs: list[Any]
) -> bytearray:
    """Sorts keywords into operands and options, and returns the options."""
    options = bytearray(DEFAULT_OPTIONS)
    for key, value in keywords.items():
        if key not in op.inputs and key not in op.outputs and key not in OPTIONS:
            hint = suggestion(key, [*op.inputs, *op.outputs, *OPTIONS])
            raise TypeError(f"{op.name} has no operand or option {key!r}{hint}")
        if value is None:
            continue
        if key in op.inputs:
            inputs[op.inputs[key]] = _describe(operand(value))
        elif key in op.outputs:
            outputs[op.outputs[key]] = _describe_output(key, value)
        else:
            OPTIONS[key].write(options, value)
    return options


def _failure(status: int, record: bytearray, results: list[Any]) -> Error:
    report = Report(record)
    fell_short = status > 0 and report.status not in ("cancelled", "timed_out")
    error = (LinAlgError if fell_short else Error)(report.status, report.message)
    error.report = report
    error.x = results[0] if status > 0 and results else None
    return error


class Session:
    def __init__(
        self,
        socket: str | os.PathLike[str] | None = None,
        daemon: str | os.PathLike[str] | None = None,
        start: bool = True,
    ) -> None:
        self._settings = (
            None if socket is None else os.fspath(socket),
            None if daemon is None else os.fspath(daemon),
            start,
        )
        self._handle = _core.Handle(*self._settings[:2], not start)

    def close(self) -> None:
        """Frees the unnamed objects, once no call is running and no `empty` array is left."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(
        self,
        op_name: str,
        operands: Sequence[Any],
        expected: Sequence[Expected],
        keywords: dict[str, Any],
    ) -> list[Any]:
        op = _operation(op_name)
        out, name, keep = (keywords.pop(key, None) for key in ("out", "name", "keep"))
        if keep is None:
            keep = name is not None or all(isinstance(a, Kept) for a in operands)
        if (out is not None or name is not None) and len(expected) != 1:
            raise TypeError(f"out= and name= are for one result, and {op_name} has {len(expected)}")

        inputs: list[Any] = [_describe(a) for a in operands]
        inputs += [None] * (len(op.inputs) - len(inputs))
        outputs: list[Any] = [None] * len(op.outputs)
        options = _take_keywords(op, keywords, inputs, outputs) if keywords else None
        results = []
        for output in expected:
            result = out
            if out is None and not keep and output.shape is not None and output.dtype is not None:
                result = np.zeros(output.shape, output.dtype)
            if result is None:
                descriptor = output.kind, 0, (0 if name is None else name) if keep else None
            else:
                descriptor = _describe_output("out", result)
            outputs[op.outputs[output.name]] = descriptor
            results.append(result)

        record = bytearray(EMPTY_REPORT)
        status, written = self._handle.call(op.number, inputs, outputs, options, record)
        _latest.record = record
        for i, output in enumerate(expected):
            if made := written[op.outputs[output.name]]:
                results[i] = self._wrap(made, output, keep, name)
            if results[i] is not out and type(results[i]) is np.ndarray and not results[i].ndim:
                results[i] = results[i][()]
        if status:
            raise _failure(status, record, results)
        return results

    def _run_with_statuses(
        self,
        op_name: str,
        operands: Sequence[Any],
        expected: Sequence[Expected],
        keywords: dict[str, Any],
        count: int,
    ) -> list[Any]:
        """For `count` problems in one call: an error then tells which of them failed."""
        if count < 2 or "statuses" in keywords:
            return self._run(op_name, operands, expected, keywords)
        statuses = keywords["statuses"] = np.zeros(count, np.int32)
        try:
            return self._run(op_name, operands, expected, keywords)
        except Error as error:
            if statuses.any():
                error.statuses = [REPORT["status"].names[status] for status in statuses.tolist()]
            raise

    def _wrap(self, made: "_core.Written", output: Expected, keep: bool, name: str | None) -> Any:
        if not keep:
            return _arrays.from_library(made, output.shape)
        shape = _arrays.resident_shape(made, output.shape)
        where = made[-1][0] if name is None else name
        return output.holder(self, where, made[0], made[1], shape)  # type: ignore[arg-type]

    def call(
        self, op: str, *operands: Operand, outputs: Sequence[str] | None = None, **keywords: Any
    ) -> list[Result]:
        """Any operation of the library, by its names for operands, outputs and options."""
        known = _operation(op)
        if len(operands) > len(known.inputs):
            raise TypeError(f"the operands of {op} are {', '.join(known.inputs) or 'none'}")
        outputs = known.results if outputs is None else outputs
        if not set(outputs) <= set(known.outputs):
            raise ValueError(f"the outputs of {op} are {', '.join(known.outputs) or 'none'}")
        return self._run(op, [*map(operand, operands)], [*map(Expected, outputs)], keywords)

    # Objects

    def put(self, a: Operand, name: str | None = None, **options: Any) -> Resident:
        """Keeps an array on a device; with a name, for all of the user's processes."""
        return self._keep("put", Resident, a, name, options)

    def solver(self, a: Operand, name: str | None = None, **options: Any) -> Solver:
        """Does the set-up of a solve once, and keeps it for any number of right-hand sides."""
        return self._keep("solver", Solver, a, name, options)

    def _keep(
        self, op: str, holder: type[K], a: Operand, name: str | None, options: dict[str, Any]
    ) -> K:
        a = operand(a)
        expected = Expected("out", a.shape, holder=holder)
        kept: K = self._run(op, [a], [expected], {**options, "name": name, "keep": True})[0]
        return kept

    def update(self, a: Kept, values: Operand, **options: Any) -> None:
        """Gives a resident matrix or solver new values: for a sparse one, a matrix with the same
        pattern, or a vector in the order that the entries were first given in."""
        keywords = {**options, "name": a.name, "keep": True}
        (new,) = self._run("update", [a, operand(values)], [Expected("out")], keywords)
        a._where, a._kind, a._layout = new._where, new._kind, new._layout

    def diagnose(self, a: Operand, **options: Any) -> Report:
        """How a solve would begin, without solving."""
        self._run("diagnose", [operand(a)], [], options)
        return last_report()

    def get(self, a: Resident, out: NDArray[Any] | None = None) -> Result:
        """Fetches a resident array."""
        expected = Expected("out", a.shape, None if a.sparse or a.name else a.dtype)
        return self._run("get", [a], [expected], {"out": out, "keep": False})[0]

    def named(self, name: str) -> Resident:
        """The array that has this name."""
        return self._find(Resident, name)

    def named_solver(self, name: str) -> Solver:
        """The solver that has this name."""
        return self._find(Solver, name)

    def _find(self, holder: type[K], name: str) -> K:
        # Asking the daemon for an alias of another user's object would copy it.
        for found in self.objects() if name.startswith("~") else ():
            if found["name"] == name:
                kind, layout = TYPES[found["type"]], FORMATS[found["format"]]
                rows, cols = int(found["rows"]), int(found["cols"])
                is_dense = found["format"].endswith("_major") and rows * cols > 0
                batch = int(found["entries"]) // (rows * cols) if is_dense else 1
                shape = _arrays.natural_shape((kind, layout, rows, cols, batch, 0, ()))
                return holder(self, name, kind, layout, shape)  # type: ignore[arg-type]
        (alias,) = self._run("get", [self._by_name(name)], [Expected("out")], {})
        return holder(alias.connection, name, alias._kind, alias._layout, alias.shape)

    def _by_name(self, name: str) -> Kept:
        return Kept(self, name, 0, 0, ())  # type: ignore[arg-type]

    def remove(self, name: str) -> None:
        """Removes a named object."""
        self._run("rm", [self._by_name(name)], [], {})

    def empty(
        self, shape: int | Shape, dtype: DTypeLike = np.float64, order: Literal["C", "F"] = "C"
    ) -> NDArray[Any]:
        """An array that the device reads and writes in place. Make it once, and reuse it."""
        shape, dtype = np.broadcast_shapes(shape), np.dtype(dtype)
        count = math.prod(shape)
        memory = self._handle.alloc(count * dtype.itemsize)
        return _arrays.flat_view(memory, count, dtype).reshape(shape, order=order)

    # The service

    def query(self, table: str) -> list[dict[str, Any]]:
        """One of the daemon's tables, such as "queue", "users" or "metrics"."""
        if table not in QUERIES:
            raise ValueError(f"there is no table {table!r}; use one of {', '.join(QUERIES)}")
        return self._handle.query(QUERIES[table])

    def status(self) -> dict[str, Any]:
        """The daemon's version, pid and counts."""
        return self.query("status")[0]

    def devices(self) -> list[dict[str, Any]]:
        """The daemon's devices, the default one first."""
        return self.query("devices")

    def objects(self) -> list[dict[str, Any]]:
        """The user's named objects, and this connection's unnamed ones."""
        return self.query("list")

    def shutdown(self) -> None:
        """Stops the daemon."""
        self._run("shutdown", [], [], {})
