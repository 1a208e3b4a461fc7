"""Catalogues, a server for them, and stored candidates made without a search."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace

from db.tables import Candidate, Star
from exoveil_app.storage import known, workspace
from exoveil_core.known.layouts import layout_of
from exoveil_core.sheets import column_key

KOI_HEADER = "kepid,kepoi_name,koi_disposition,koi_period,koi_time0bk,koi_duration,koi_depth\n"
KOIS = KOI_HEADER + "1,K00001.01,CONFIRMED,100.000001,120.000001,12,4000\n"
TOIS = "TIC ID,TOI,Epoch (BJD),Period (days),Duration (hours)\n5,900.01,2458400.5,0,3\n"
CTOIS = "TIC ID,CTOI,Transit Epoch (BJD),Period (days),Depth ppm\n5,5.02,2458410.5,0,500\n"
SERVED = {
    "koi_cumulative.csv": KOIS,
    "toi.csv": TOIS,
    "ctoi.csv": CTOIS,
    "tce_dr25.csv": "kepid,tce_plnt_num,tce_period,tce_time0bk\n8,1,3.5,132.1\n",
    "k2_planets.csv": "epic_hostname,pl_name,pl_tranmid,pl_orbper\nEPIC 201,K2-0 b,2457000,9\n",
    "confirmed_planets.csv": "tic_id,pl_name,pl_tranmid,pl_orbper\nTIC 6,X b,2457000,9\n",
    "kepler_eb.csv": "#KIC,period,bjd0,\n9,2.5,55000.1,\n",
    "tess_eb.csv": "tess_id,bjd0,period\n9,1400.2,2.5\n",
}


def in_full(text):
    """With as many rows as the archive's own table: the last one again, on other stars."""
    header, *rows = text.splitlines()
    wanted = layout_of([column_key(name) for name in header.split(",")]).fewest_rows
    cells = rows[-1].partition(",")[2]
    return text + "".join(f"{10**9 + n},{cells}\n" for n in range(len(rows), wanted))


def add_star(name, times, *, bjd_offset=2454833.0, simulated=False, alias=None, **columns):
    """The ids of its candidates."""
    star = Star(
        name=name,
        catalogue_key=None if simulated else name,
        alias=alias,
        files="lc.fits",
        simulated=simulated,
        bjd_offset=bjd_offset,
        time_label="days",
    )
    usual = {"duration": 0.5, "depth": 0.004, "snr": 20, "score": 0.9, "false_alarm_rate": 0.1}
    rows = [
        Candidate(star=star, time=time, is_candidate=True, model_id=1, **usual | columns)
        for time in times
    ]
    with workspace.database().writing() as session:
        session.add_all(rows)
        known.match_candidates(session, rows)
    return [row.id for row in rows]


@contextmanager
def serving_catalogues():
    """`faults[name]` lists what goes wrong with the next requests: a status, "cut" or "hang"."""
    state, ended = SimpleNamespace(files=dict(SERVED), faults={}, asked=[]), Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            state.asked.append(name)
            fault = state.faults[name].pop(0) if state.faults.get(name) else None
            if fault == "hang":
                ended.wait()
            elif isinstance(fault, int):
                self.send_error(fault)
            else:
                body = state.files[name].encode()
                self.send_response(200)
                self.send_header("Content-Length", str(len(body) + 100 * (fault == "cut")))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,)).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            ended.set()
            server.shutdown()
