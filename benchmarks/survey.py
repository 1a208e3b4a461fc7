"""TESS 30-minute sectors a second, from FITS files to the database, with one worker and with two.

The files hold the real curves of `tess_train`, `tess_hosts` and `tess_binaries` in their corpus's
proportions, so that a share of the stars need close-ups and checks. A rate counts listing,
searching, storing and the last comparison of stars. Starting the workers takes the same few seconds
for a survey of any size, so it is printed beside the rate, as is the rate with it.
"""

import argparse
import os
import resource
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from astropy.io import fits

from benchmarks.data import corpus
from exoveil_app.access import owner
from exoveil_app.workflows.survey import results, states
from exoveil_app.workflows.survey.cluster import Cluster
from exoveil_app.workflows.survey.dispatching import STARTING
from exoveil_app.workflows.survey.running import run
from exoveil_app.workflows.survey.sources import Sources

RATE_TARGET, SCALING_TARGET = 75, 1.7
MOST_POINTS = 1500  # in a sector at 30 minutes


def write_sectors(folder: Path, count: int) -> None:
    tables = (corpus(f"tess_{name}") for name in ("train", "hosts", "binaries"))
    rows = pd.concat(table[["star", "segment", "time", "flux"]] for table in tables)
    rows = rows[rows.time.map(len) <= MOST_POINTS].drop_duplicates("star")
    for row in rows.sample(min(count, len(rows)), random_state=0).itertuples():
        columns = {"TIME": row.time, "PDCSAP_FLUX": row.flux, "SAP_FLUX": row.flux}
        columns["QUALITY"] = np.zeros(len(row.time), "i4")
        table = fits.BinTableHDU(np.rec.fromarrays(columns.values(), names=list(columns)))
        table.header["BJDREFI"] = 2457000
        primary = fits.PrimaryHDU()
        primary.header.update(TELESCOP="TESS", OBJECT=row.star, SECTOR=row.segment)
        fits.HDUList([primary, table]).writeto(folder / f"{row.star[4:]}.fits")


def measure(folder: Path, home: Path, workers: int) -> dict[str, float]:
    os.environ["EXOVEIL_HOME"] = str(home)
    survey_id = states.find_or_create(Sources.of([folder]), by=owner())
    steps = [(states.LISTING, perf_counter())]
    cpu = _cpu_seconds()
    run(
        survey_id,
        Cluster(workers=workers, device="cpu"),
        by=owner(),
        progress=lambda survey: steps.append((survey.stage, perf_counter())),
    )
    steps.append(("", perf_counter()))
    starting = sum(end - start for (stage, start), (_, end) in pairwise(steps) if stage == STARTING)
    seconds, funnel = steps[-1][1] - steps[0][1], results.funnel(survey_id)
    return {
        "sectors": funnel.segments,
        "entries": funnel.steps["Entries in the queue"],
        "seconds to start": starting,
        "sectors a second": funnel.segments / (seconds - starting),
        "with the start": funnel.segments / seconds,
        "CPU seconds": _cpu_seconds() - cpu,
    }


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sectors", type=int, default=2000)
    os.environ.pop("EXOVEIL_DATABASE_URL", None)
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "files")).mkdir()
        write_sectors(folder, parser.parse_args().sectors)
        one, two = (measure(folder, Path(scratch, str(count)), count) for count in (1, 2))
    print(pd.DataFrame({"one worker": one, "two workers": two}).round(1).to_string())
    rate = two["sectors a second"]
    scaling = rate / one["sectors a second"]
    print(
        f"two workers: {rate:.0f} sectors a second (target {RATE_TARGET}), "
        f"{scaling:.2f} times one worker's rate (target {SCALING_TARGET})"
    )
    return int(rate < RATE_TARGET or scaling < SCALING_TARGET)


if __name__ == "__main__":
    sys.exit(main())
