"""A parameter sweep on Dask: where should a heater go on a plate?

Each node runs its own gpulad. One worker on each node sets the solver up, under a name, and all the
node's workers use it. Give a scheduler's address, or none for a cluster on this machine.
"""

import sys

import numpy as np
import scipy.sparse
from distributed import Client

import gpula

SIDE = 41
NAME = "sweep-plate"


def make_solver() -> None:
    rod = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
    gpula.solver(scipy.sparse.kronsum(rod, rod), name=NAME)


def remove_solver() -> None:
    gpula.remove(NAME)


def temperature_at_centre(heater: tuple[int, int]) -> float:
    heat = np.zeros((SIDE, SIDE))
    heat[heater] = 1
    temperature = gpula.named_solver(NAME).solve(heat.ravel())
    return float(temperature[temperature.size // 2])


def sweep(client: Client) -> None:
    heaters = [(row, col) for row in range(0, SIDE, 10) for col in range(0, SIDE, 10)]
    by_node = {address.rpartition(":")[0]: address for address in client.nthreads()}
    one_per_node = list(by_node.values())

    print("solvers made:", len(client.run(make_solver, workers=one_per_node)))
    try:
        temperatures = client.gather(client.map(temperature_at_centre, heaters))
    finally:
        client.run(remove_solver, workers=one_per_node)
    print("the centre is warmest with the heater at", heaters[np.argmax(temperatures)])


if __name__ == "__main__":
    with (
        Client(sys.argv[1])
        if sys.argv[1:]
        else Client(n_workers=2, dashboard_address=None) as client
    ):
        sweep(client)
