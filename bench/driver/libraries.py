"""The Python peers, behind one face. Making one imports it, or raises if it cannot run here."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from driver.arrays import Dense
from driver.measure import Place


def gpu_index(device: str) -> int | None:
    return None if device == "cpu" else int(device.removeprefix("cuda:"))


class Library(ABC):
    places: ClassVar[tuple[Place, ...]] = ("resident", "buffer", "host")
    xp: Any  # its counterpart of the numpy module

    @abstractmethod
    def __init__(self, device: str) -> None: ...

    @abstractmethod
    def upload(self, array: Any) -> Any:
        """Takes what Array.load gives."""

    @abstractmethod
    def download(self, array: Any, into: Dense) -> None: ...

    @abstractmethod
    def wait(self, arrays: Any) -> None: ...

    def pinned(self, array: Dense) -> Dense:
        """A copy in page-locked memory."""
        return array.copy()

    def compiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def cg(self, *system: Any, rtol: float, maxiter: int | None = None) -> Any:
        raise NotImplementedError


class Scipy(Library):
    places = ("resident", "buffer", "host", "process")

    def __init__(self, device: str) -> None:
        import scipy.sparse.linalg

        self.xp, self.solvers = np, scipy.sparse.linalg

    def upload(self, array: Any) -> Any:
        return array

    def download(self, array: Any, into: Dense) -> None:
        into[...] = array

    def wait(self, arrays: Any) -> None:
        pass

    def cg(self, *system: Any, rtol: float, maxiter: int | None = None) -> Any:
        return self.solvers.cg(*system, rtol=rtol, atol=0.0, maxiter=maxiter)[0]


class Cupy(Library):
    places = ("resident", "buffer", "host", "process")

    def __init__(self, device: str) -> None:
        import cupy
        import cupyx
        import cupyx.scipy.sparse
        import cupyx.scipy.sparse.linalg

        if device == "cpu":
            raise RuntimeError("it needs a GPU")
        self.xp, self.extras = cupy, cupyx
        self.device = cupy.cuda.Device(gpu_index(device))
        self.device.use()
        self.wait(cupy.zeros(1))

    def upload(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            return self.xp.asarray(array)
        parts = tuple(map(self.upload, (array.data, array.indices, array.indptr)))
        matrix = self.extras.scipy.sparse.csr_matrix(parts, shape=array.shape)
        matrix.has_canonical_format = array.has_canonical_format
        return matrix

    def download(self, array: Any, into: Dense) -> None:
        array.get(out=into)

    def wait(self, arrays: Any) -> None:
        self.device.synchronize()

    def pinned(self, array: Dense) -> Dense:
        copy: Dense = self.extras.empty_pinned(array.shape, array.dtype)
        copy[...] = array
        return copy

    def cg(self, *system: Any, rtol: float, maxiter: int | None = None) -> Any:
        return self.extras.scipy.sparse.linalg.cg(*system, rtol=rtol, atol=0.0, maxiter=maxiter)[0]


class Torch(Library):
    def __init__(self, device: str) -> None:
        import torch

        self.xp, self.device, self.on_gpu = torch, device, device != "cpu"
        self.wait(torch.zeros(1, device=device))

    def upload(self, array: Any) -> Any:
        return self.xp.from_numpy(array).to(self.device)

    def download(self, array: Any, into: Dense) -> None:
        self.xp.from_numpy(into).copy_(array)

    def wait(self, arrays: Any) -> None:
        if self.on_gpu:
            self.xp.cuda.synchronize(self.device)

    def pinned(self, array: Dense) -> Dense:
        tensor = self.xp.from_numpy(array)
        return np.asarray((tensor.pin_memory() if self.on_gpu else tensor.clone()).numpy())


class Jax(Library):
    places = ("resident", "host")

    def __init__(self, device: str) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax
        import jax.experimental.sparse
        import jax.numpy
        import jax.scipy.sparse.linalg

        # By default JAX computes f64 in f32, and f32 products in TF32.
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.xp, self.jax = jax.numpy, jax
        self.device = jax.devices("cpu" if device == "cpu" else "gpu")[gpu_index(device) or 0]

    def upload(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            return self.jax.device_put(array, self.device)
        parts = tuple(map(self.upload, (array.data, array.indices, array.indptr)))
        return self.jax.experimental.sparse.BCSR(parts, shape=array.shape).to_bcoo()

    def download(self, array: Any, into: Dense) -> None:
        into[...] = np.asarray(array)

    def wait(self, arrays: Any) -> None:
        self.jax.block_until_ready(arrays)

    def compiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        jitted: Callable[..., Any] = self.jax.jit(function)
        return jitted

    def cg(self, *system: Any, rtol: float, maxiter: int | None = None) -> Any:
        a, b = system
        return self.jax.scipy.sparse.linalg.cg(lambda v: a @ v, b, tol=rtol, maxiter=maxiter)[0]


LIBRARIES: dict[str, type[Library]] = {"cupy": Cupy, "torch": Torch, "jax": Jax, "scipy": Scipy}
