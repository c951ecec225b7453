"""The library's names for things, and its option and report structs, as it describes them."""

import difflib
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

try:
    from . import _core
except ImportError as error:
    raise ImportError(
        f"gpula cannot load the C library libgpulaclient: {error}\n"
        "Install the package libgpulaclient0, or run `make install` and `ldconfig` in gpula's "
        "source. If the library is under a prefix of its own, add PREFIX/lib to LD_LIBRARY_PATH."
    ) from None

_lists: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
for _row in _core.vocabulary():
    _lists[_row["list"]].append(_row)


def numbers(list_name: str) -> dict[str, int]:
    return {row["name"]: row["value"] for row in _lists[list_name]}


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


class Operation:
    """An operation's number, and the position of each of its operands."""

    def __init__(self, name: str, number: int) -> None:
        self.name, self.number = name, number
        self.inputs, self.outputs = numbers(f"{name}.in"), numbers(f"{name}.out")
        self.results = [
            row["name"] for row in _lists[f"{name}.out"] if "optional" not in row["kind"]
        ]
        self.scalars = {row["name"] for row in _lists[f"{name}.in"] if "scalar" in row["kind"]}


class Member:
    """A member of gpula_options or gpula_report."""

    def __init__(self, row: Mapping[str, Any]) -> None:
        self.name, self.kind, self.offset = row["name"], row["kind"], row["value"]
        self.choices = numbers(f"{row['list']}.{self.name}")
        self.names = {number: name for name, number in self.choices.items()}
        integer = "i" if row["size"] == 4 else "q"
        self.codec = struct.Struct({"real": "d", "text": f"{row['size']}s"}.get(self.kind, integer))

    def read(self, record: bytearray) -> Any:
        (value,) = self.codec.unpack_from(record, self.offset)
        if self.kind == "text":
            return value.partition(b"\0")[0].decode(errors="replace")
        return self.names.get(value, value)

    def write(self, record: bytearray, value: Any) -> None:
        if self.choices:
            if isinstance(value, bool):
                value = "yes" if value else "no"
            if value not in self.choices:
                raise ValueError(f"{self.name} is {value!r}; use one of {', '.join(self.choices)}")
            value = self.choices[value]
        elif self.kind == "text":
            value = str(value).encode()
            if len(value) >= self.codec.size or b"\0" in value:
                raise ValueError(f"{self.name} takes text of up to {self.codec.size - 1} bytes")
        try:
            self.codec.pack_into(record, self.offset, value)
        except struct.error:
            wanted = "a number" if self.kind == "real" else "an integer"
            raise TypeError(f"{self.name} must be {wanted}, not {value!r}") from None


def _blank(members: Mapping[str, Member]) -> bytes:
    """A struct of zeros, but for the size that it starts with."""
    size = max(member.offset + member.codec.size for member in members.values())
    return struct.pack("I", size).ljust(size, b"\0")


TYPES = numbers("type")
FORMATS = numbers("format")
OPERATIONS = {name: Operation(name, number) for name, number in numbers("op").items()}
QUERIES = {row["name"]: row["value"] for row in _lists["op"] if row["kind"] == "query"}
OPTIONS = {row["name"]: Member(row) for row in _lists["options"]}
REPORT = {row["name"]: Member(row) for row in _lists["report"]}
DEFAULT_OPTIONS = _blank(OPTIONS)
EMPTY_REPORT = _blank(REPORT)


class Report:
    """What a call chose, how good its answer is, and where the time went."""

    __slots__ = ("_record",)

    status: str
    message: str
    device: str
    method: str
    preconditioner: str
    iterations: int
    residual: float
    backward_error: float
    strategy: str

    def __init__(self, record: bytearray) -> None:
        self._record = record

    def __getattr__(self, name: str) -> Any:
        if name not in REPORT:
            raise AttributeError(f"a report has no {name!r}{suggestion(name, REPORT)}")
        return REPORT[name].read(self._record)

    def __dir__(self) -> list[str]:
        return [*REPORT, "as_dict"]

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in REPORT}

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.as_dict().items() if value)
        return f"Report({', '.join(shown)})"
