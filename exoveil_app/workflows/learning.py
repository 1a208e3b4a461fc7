"""Teaching the classifier with the labels, and choosing which version ranks the queue."""

from collections.abc import Callable, Sequence

from sqlalchemy.orm import Session

from db import candidates, features, models
from db.tables import Label, Model, Promotion
from exoveil_app.access import Actor, Role, require
from exoveil_app.storage import workspace
from exoveil_app.storage.classifiers import load_classifier, pack_classifier
from exoveil_app.storage.verdicts import unpack_features, verdict_columns
from exoveil_core import InputError

# The score asks whether a dip is transit-shaped, as a binary's is. Unsure teaches nothing.
IS_TRANSIT = {
    Label.PLANET: True,
    Label.BINARY: True,
    Label.VARIABILITY: False,
    Label.INSTRUMENTAL: False,
    Label.OTHER: False,
}


def retrain(
    *,
    by: Actor,
    simulated: bool = False,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Model:
    """Store a new version and put it in service. Vetting can go on while it trains.

    Labels on simulated stars stay out unless `simulated`: they are practice, and no real data.
    """
    require(by, Role.LEAD)
    with workspace.database().reading() as session:
        labelled = features.labelled_features(session, IS_TRANSIT)
    rows = [row for row in labelled if simulated or not row.simulated]
    if not labelled:
        raise InputError("There is nothing to learn from yet: label some candidates first.")
    if not rows:
        raise InputError("Only simulated stars have labels, and they teach only if you ask.")
    from exoveil_core.verdict import retraining  # brings xgboost

    classifier = retraining.retrain(
        [unpack_features(row.features) for row in rows],
        [IS_TRANSIT[row.label] for row in rows],
        [f"stored star {row.star_id}" for row in rows],
        seed=seed,
        progress=progress,
    )
    model = Model(
        trained_by=by.name,
        seed=seed,
        labels={str(row.id): row.label.value for row in rows},
        simulated_labels=sum(row.simulated for row in rows),
        files=pack_classifier(classifier),
    )
    with workspace.database().writing() as session:
        session.add(model)
        session.flush()
        _promote(session, model.id, by.name)
    return model


def put_in_service(model_id: int, *, by: Actor) -> None:
    require(by, Role.LEAD)
    with workspace.database().writing() as session:
        if session.get(Model, model_id) is None:
            raise InputError(f"There is no model {model_id}.")
        _promote(session, model_id, by.name)


def simulated_label_counts() -> dict[Label | None, int]:
    with workspace.database().reading() as session:
        return features.count_simulated(session, list(Label))


def versions() -> tuple[Sequence[Model], int]:
    """Every version, newest first, and the id of the one in service."""
    with workspace.database().reading() as session:
        return models.newest_first(session), models.in_service(session)


def _promote(session: Session, model_id: int, user: str) -> None:
    """Rescores in the caller's transaction, so the queue never mixes two models' scores."""
    classifier = load_classifier(session, model_id)
    for rows in features.feature_batches(session):
        verdicts = classifier.judge([unpack_features(row.features) for row in rows])
        changes = zip(rows, verdict_columns(verdicts, model_id), strict=True)
        candidates.update_many(session, [{"id": row.candidate_id, **new} for row, new in changes])
    session.add(Promotion(model_id=model_id, promoted_by=user))
