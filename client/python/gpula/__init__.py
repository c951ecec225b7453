"""Linear algebra on this machine's GPUs, through the gpulad service.

    x = gpula.solve(A, b)

The functions here use one connection, opened at the first call; `connect` gives another.
"""

import os

from ._vocabulary import Report  # isort: skip  # first, since it explains a missing library
from ._errors import Error, LinAlgError
from ._linalg import Connection, shared_connection
from ._resident import Resident, Solver
from ._session import last_report

__all__ = [
    "Connection",
    "Error",
    "LinAlgError",
    "Report",
    "Resident",
    "Solver",
    "connect",
    "last_report",
]


def connect(
    socket: str | os.PathLike[str] | None = None,
    *,
    daemon: str | os.PathLike[str] | None = None,
    start: bool = True,
) -> Connection:
    """Opens a connection. With `start`, runs `daemon` if nobody answers on the user's socket."""
    connection = Connection(socket, daemon, start)
    connection.status()
    return connection


_default = shared_connection(None, None, True)

add = _default.add
adjoint = _default.adjoint
call = _default.call
cast = _default.cast
cholesky = _default.cholesky
cond = _default.cond
det = _default.det
devices = _default.devices
diagnose = _default.diagnose
eigh = _default.eigh
eigvalsh = _default.eigvalsh
empty = _default.empty
get = _default.get
iamax = _default.iamax
inv = _default.inv
lstsq = _default.lstsq
lu = _default.lu
matmul = _default.matmul
max = _default.max  # noqa: A001
min = _default.min  # noqa: A001
named = _default.named
named_solver = _default.named_solver
norm = _default.norm
objects = _default.objects
put = _default.put
qr = _default.qr
query = _default.query
remap = _default.remap
remove = _default.remove
scale = _default.scale
shutdown = _default.shutdown
slogdet = _default.slogdet
solve = _default.solve
solver = _default.solver
status = _default.status
sum = _default.sum  # noqa: A001
svd = _default.svd
svdvals = _default.svdvals
trace = _default.trace
transpose = _default.transpose
update = _default.update
vdot = _default.vdot
