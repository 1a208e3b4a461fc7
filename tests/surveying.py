"""Folders to survey, and a real Dask cluster on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from exoveil_core.curves.lightcurve import AddedTransit
from exoveil_core.simulation.stars import simulate_star
from tests.running import free_port, started

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def tess_star(number, *days):
    """Time and flux of 25 days, with transits so many days in."""
    curve = simulate_star(number, days=25, transits=[AddedTransit(day, 0.4, 0.006) for day in days])
    return curve.time + 1683, curve.flux


def write_star(folder, number, *days):
    rows = (f"{time:.6f},{flux:.7f}" for time, flux in zip(*tess_star(number, *days), strict=True))
    path = folder / f"tic{number}.csv"
    path.write_text("\n".join([f"# OBJECT: TIC {number}", "BTJD,flux", *rows, ""]))
    return path


def write_folder(folder, stars):
    """Every fourth star has a transit, each at its own time."""
    folder.mkdir()
    for number in range(1, stars + 1):
        write_star(folder, number, *[3 + number * 0.37 % 19] * (number % 4 == 0))
    return folder


@contextmanager
def dask_cluster(workers, *worker_options):
    """The scheduler's address, and the workers' processes. No nanny revives them."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    command = [*DASK, "worker", address, *LOOPBACK, "--nthreads=1", "--no-nanny", *worker_options]
    with ExitStack() as stack:
        stack.enter_context(started([*DASK, "scheduler", f"--port={port}", *LOOPBACK], port))
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        processes = [
            stack.enter_context(subprocess.Popen(command, env=environment)) for _ in range(workers)
        ]
        for process in processes:
            stack.callback(process.kill)
        yield address, processes
