"""The process that the survey page starts: a survey's id, then perhaps the number of workers."""

import sys

import psutil

from exoveil_app import starting
from exoveil_app.access import owner

if __name__ == "__main__":
    starting.collect_garbage_later()
    # The workers inherit it, and the app stays quick.
    process = psutil.Process()
    process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else process.nice() + 10)
    from exoveil_app.workflows.survey.cluster import Cluster
    from exoveil_app.workflows.survey.running import run

    survey_id, *workers = map(int, sys.argv[1:])
    run(survey_id, Cluster(workers=workers[0] if workers else None), by=owner())
