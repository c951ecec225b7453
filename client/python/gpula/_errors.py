"""Any status but `ok` is an exception."""

from typing import Any

import numpy as np

from ._vocabulary import Report


class Error(Exception):
    """A call did not succeed. `status` is the library's name for why, such as "singular"."""

    report: Report | None = None
    x: Any = None
    """The result as far as it got, such as an iteration's last x."""
    statuses: list[str] | None = None
    """The status of each right-hand side, if there were several."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return f"{self.status}: {self.message}"


class LinAlgError(Error, np.linalg.LinAlgError):
    """The work ran and fell short: the matrix is singular, say, or the steps ran out."""


Error.__module__ = LinAlgError.__module__ = "gpula"
