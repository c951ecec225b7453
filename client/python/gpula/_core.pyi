from typing import Any, TypeAlias

# In memory:  (type, format, rows, cols, ld, batch, values
#              [, entries, index_type, row_index, col_index])
# Elsewhere:  (type, format, where): a name, an id, 0 for a new id, or None for allocated memory
Descriptor: TypeAlias = tuple[Any, ...]

# (type, format, rows, cols, batch, entries, owners): of an id, or of values, row_index, col_index
Written: TypeAlias = tuple[int, int, int, int, int, int, tuple[Owned, ...]]

library_version: str

def vocabulary() -> list[dict[str, Any]]: ...

class Owned:
    def __index__(self) -> int: ...

class Handle:
    def __init__(self, socket: str | None, daemon: str | None, no_start: bool, /) -> None: ...
    def call(
        self,
        op: int,
        inputs: list[Descriptor | None],
        outputs: list[Descriptor | None],
        options: bytearray | None,
        report: bytearray,
        /,
    ) -> tuple[int, list[Written | None]]: ...
    def query(self, op: int, /) -> list[dict[str, Any]]: ...
    def alloc(self, size: int, /) -> Owned: ...
    def close(self) -> None: ...
