"""Processes that write to the workspace: `python -m tests.db.writers JOB ARGUMENT...`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from sqlalchemy import select

from db.tables import Candidate, Label, Photometry, Star, Vote
from exoveil_app.access import Actor, Role
from exoveil_app.storage import workspace
from exoveil_app.workflows import vetting
from tests.running import CHECKOUT

LABELS = [Label.PLANET, Label.BINARY, Label.INSTRUMENTAL]


def start(job, *arguments):
    """It prints "ready", and works once its input is closed."""
    command = [sys.executable, "-m", __name__, job.__name__, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=CHECKOUT, stdin=pipe, stdout=pipe, text=True)


def go(processes):
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        process.stdin.close()


def stored_notes():
    with workspace.database().reading() as session:
        return sorted(session.scalars(select(Vote.note)))


def vote(name, writers, votes_each):
    """Prints each vote's note once it is confirmed."""
    with workspace.database().reading() as session:
        candidates = session.scalars(select(Candidate)).all()

    def write(number):
        vetter = Actor(f"{name}-{number}", Role.VETTER)
        for turn in range(int(votes_each)):
            note = f"{vetter.name}-{turn}"
            seen = candidates[(turn + number) % len(candidates)]
            vetting.cast_vote(seen, LABELS[turn % 3], by=vetter, note=note)
            os.write(1, f"{note}\n".encode())

    with ThreadPoolExecutor(int(writers)) as pool:
        list(pool.map(write, range(int(writers))))


def insert_stars(until_votes):
    """As a survey does: one transaction after another, each with a quarter's worth of bytes."""
    numbers = {"time": 1, "duration": 1, "depth": 0.01, "snr": 9, "false_alarm_rate": 0}
    for number in count():
        with workspace.database().writing() as session:
            if session.get(Vote, int(until_votes)):
                return print(number)
            curve = Photometry(overview=b"", events=b"", curve=os.urandom(60_000))
            star = Star(name=f"star-{number}", simulated=True, time_label="days", photometry=curve)
            session.add(Candidate(star=star, score=0.5, is_candidate=True, model_id=1, **numbers))
    return None


def open_database():
    workspace.database()


if __name__ == "__main__":
    print("ready", flush=True)
    sys.stdin.read()
    globals()[sys.argv[1]](*sys.argv[2:])
