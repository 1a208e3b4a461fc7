"""Candidates' features, for training and rescoring."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from db.tables import Candidate, Evidence, Label, Star
from db.tables.models import Features

BATCH = 5000


def count_simulated(session: Session, labels: Collection[Label]) -> dict[Label | None, int]:
    query = select(Candidate.label, func.count()).join(Star).group_by(Candidate.label)
    return dict(session.execute(query.where(Candidate.label.in_(labels), Star.simulated)).all())


def labelled_features(
    session: Session, labels: Collection[Label]
) -> Sequence[Row[int, int, Label | None, bool, Features]]:
    """Rows of id, star_id, label, simulated and features."""
    columns = Candidate.id, Candidate.star_id, Candidate.label, Star.simulated, Evidence.features
    query = select(*columns).join(Candidate.star).join(Candidate.evidence)
    return session.execute(query.where(Candidate.label.in_(labels)).order_by(Candidate.id)).all()


def feature_batches(session: Session) -> Iterator[Sequence[Row[int, Features]]]:
    """Rows of candidate_id and features for every candidate, a few thousand at a time."""
    query = select(Evidence.candidate_id, Evidence.features).execution_options(yield_per=BATCH)
    return session.execute(query).partitions()
