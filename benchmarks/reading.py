"""Milliseconds of CPU to read one file into a light curve, beside lightkurve and astropy."""

import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from astropy.table import Table

from benchmarks.data import shared_data
from exoveil_core.curves.reading import read_curve

TARGET = 10  # times lightkurve's speed, on a 30-minute sector
REPEATS = 10


def milliseconds(read: Callable[[Path], object], path: Path) -> float:
    read(path)
    started = process_time()
    for _ in range(REPEATS):
        read(path)
    return 1000 * (process_time() - started) / REPEATS


def main() -> int:
    warnings.simplefilter("ignore")
    import lightkurve

    files = shared_data() / "files"
    with TemporaryDirectory() as folder:
        sector, text = read_curve(files / "tess_spoc_ffi.fits"), Path(folder, "sector.csv")
        rows = np.column_stack([sector.time, sector.flux, sector.flux / 1000])
        np.savetxt(text, rows, "%.8f", ",", header="btjd,flux,flux_err", comments="")
        gains = []
        for title, path, peer in [
            ("TESS sector at 30 minutes, FITS", files / "tess_spoc_ffi.fits", lightkurve.read),
            ("TESS sector at 2 minutes, FITS", files / "spoc_lc.fits", lightkurve.read),
            ("Kepler quarter 1, FITS", files / "kepler_llc.fits", lightkurve.read),
            ("TESS sector at 30 minutes, CSV of 3 columns", text, Table.read),
            (
                "The same, lightkurve's CSV of all columns",
                files / "lightkurve_to_csv.csv",
                Table.read,
            ),
        ]:
            ours, theirs = milliseconds(read_curve, path), milliseconds(peer, path)
            gains.append(theirs / ours)
            print(f"{title}: {ours:.1f} ms, peer {theirs:.1f} ms, {gains[-1]:.1f}x")
    print(f"speed-up over lightkurve.read: {gains[0]:.0f}x (target {TARGET})")
    return int(gains[0] < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
