"""Processes that write to the workspace: `python -m tests.db.writers JOB ARGUMENT...`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from sqlalchemy import func, select

from db.tables import Candidate, Label, Vote
from exoveil_app.access import Actor, Role, owner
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


def survey(until_votes):
    """Searches stars and stores them in batches. Prints how many it has, after each batch."""
    from exoveil_app.workflows.queueing import enqueue_many
    from tests.stars import one_transit

    for first in count(1, 4):
        with workspace.database().reading() as session:
            if session.scalar(select(func.count(Vote.id))) >= int(until_votes):
                return
        enqueue_many(
            [one_transit(seed, 5 + seed % 30) for seed in range(first, first + 4)], by=owner()
        )
        print(first + 3, flush=True)


def open_database():
    workspace.database()


if __name__ == "__main__":
    print("ready", flush=True)
    sys.stdin.read()
    globals()[sys.argv[1]](*sys.argv[2:])
