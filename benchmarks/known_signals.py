"""How often a real transit is matched with its catalogue entry, and how often a wrong time is.

The events are the detector's strong candidates on the corpus's hosts and binaries. On such a star
nearly all of them are the catalogued signal, whichever ephemeris is right, so no catalogue decides
what counts. Chance matches come from the same events moved to random times, and from a made-up
long transit, as of a planet that nobody knows, at those times.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.data import corpus, shared_data
from exoveil_core import Detector
from exoveil_core.curves.choices import BKJD, BTJD
from exoveil_core.known.matching import Sighting, Status, match
from exoveil_core.known.reading import read_catalogue
from exoveil_core.known.signals import by_star

CATALOGUES = "koi_cumulative toi kepler_eb tess_eb ctoi kepler_singles tce_dr25"
TABLES = {"kepler_hosts": BKJD, "kepler_binaries": BKJD, "tess_hosts": BTJD, "tess_binaries": BTJD}
TRANSIT_TIMES = {
    "kepler88b": "KIC 5446285",
    "kepler9b": "KIC 3323887",
    "kepler9c": "KIC 3323887",
    "kepler51b": "KIC 11773022",
    "kepler51c": "KIC 11773022",
    "kepler51d": "KIC 11773022",
}
STRONG_SNR, MOST_EVENTS, MOST_STARS, DRAWS = 10, 10, 120, 20
TARGET = 0.9


def found_events(table: str, detector: Detector) -> pd.DataFrame:
    """From each star's longest segment."""
    segments = corpus(table).sort_values("time", key=lambda time: -time.map(len), kind="stable")
    stars = segments.drop_duplicates("star").sample(frac=1, random_state=0).head(MOST_STARS)
    rows = []
    for star in stars.itertuples():
        strong = [e for e in detector.search(star.time, star.flux).candidates if e.snr > STRONG_SNR]
        span = star.time.min() + TABLES[table], star.time.max() + TABLES[table]
        rows += [
            (table, star.star, e.time + TABLES[table], e.duration, e.depth, *span)
            for e in strong[:MOST_EVENTS]
        ]
    return pd.DataFrame(rows, columns=["table", "star", "bjd", "duration", "depth", "from", "to"])


def statuses(events: pd.DataFrame, signals: dict) -> pd.Series:
    columns = events[["star", "bjd", "duration", "depth"]].to_numpy()
    matches = match([Sighting(*row) for row in columns], signals, {"KIC", "TIC"})
    return pd.Series([found.status for found in matches], events.star)


def shares(events: pd.DataFrame, signals: dict) -> tuple[float, float]:
    """Known and perhaps known, each star counting once."""
    status = statuses(events, signals)
    return tuple((status == s).groupby("star").mean().mean() for s in list(Status)[:2])


def report_timing_variations(signals: dict) -> None:
    for planet, star in TRANSIT_TIMES.items():
        bjd = pd.read_csv(shared_data() / f"catalogues/ttv/{planet}.csv").time + BKJD
        period = np.diff(np.sort(bjd)).min()
        kois = [signal for signal in signals[star] if "KOI" in signal.name]
        koi = min(kois, key=lambda signal: abs(signal.period - period))
        seen = [Sighting(star, time, koi.duration, koi.depth) for time in bjd]
        said = Counter(str(found.status) for found in match(seen, signals, {"KIC"}))
        strays = np.abs(bjd - koi.nearest_transit(bjd)).max() * 24
        print(f"{koi.name}: published times up to {strays:.1f} h off, {dict(said)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", help="A CSV in which to keep the searches' events.")
    kept = parser.parse_args().events
    folder = shared_data() / "catalogues"
    signals = by_star(
        signal
        for name in CATALOGUES.split()
        for signal in read_catalogue(folder / f"{name}.csv").signals
    )
    try:
        events = pd.read_csv(kept)
    except (FileNotFoundError, ValueError):
        detector = Detector.pretrained()
        events = pd.concat([found_events(table, detector) for table in TABLES])
        events.to_csv(kept, index=False)
    events = events[events.star.isin(signals)]

    print("Known (perhaps known): real events; the same at random times; a 12 h, 0.5% transit")
    rng = np.random.default_rng(0)
    for table, real in events.groupby("table"):
        moved = pd.concat([real] * DRAWS)
        moved["bjd"] = rng.uniform(moved["from"], moved["to"])
        samples = real, moved, moved.assign(duration=0.5, depth=0.005)
        figures = "   ".join("{:6.1%} ({:5.1%})".format(*shares(s, signals)) for s in samples)
        print(f"{table:16}{real.star.nunique():4} stars {len(real):5} events  {figures}")
    report_timing_variations(signals)
    recognised = sum(shares(events, signals))
    print(f"Real events known or perhaps known: {recognised:.1%} (target {TARGET:.0%})")
    raise SystemExit(int(recognised < TARGET))


if __name__ == "__main__":
    main()
