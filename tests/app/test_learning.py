from threading import Event

import pytest

from db.tables import SHIPPED_MODEL, Label
from exoveil_app import wording
from exoveil_app.access import owner
from exoveil_app.workflows import background, catalogue, learning, vetting
from exoveil_app.workflows.queueing import enqueue
from exoveil_core import InputError
from exoveil_core.verdict import retraining
from exoveil_core.verdict.classifier import Classifier
from tests.stars import observed


def scores():
    return {row.id: row.score for row in catalogue.listed(limit=99)}


@pytest.fixture
def queue(search, star):
    found = search(observed(star, "lc"))
    ids = enqueue(found, also=range(len(found.result.events)), by=owner()).candidate_ids
    return [vetting.candidate(id_) for id_ in ids.values()]


def test_a_new_model_ranks_the_queue_and_later_searches_until_put_back(queue, search, star):
    shipped = scores()
    vetting.cast_vote(queue[0], Label.PLANET, by=owner())
    vetting.cast_vote(queue[1], Label.INSTRUMENTAL, by=owner())

    model = learning.retrain(by=owner())

    assert learning.versions()[1] == model.id
    assert {row.model_id for row in catalogue.listed(limit=99)} == {model.id}
    assert scores()[queue[1].id] < shipped[queue[1].id]
    later = [event.score for event in search(star).result.events]
    assert later == pytest.approx(sorted(scores().values(), reverse=True))

    learning.put_in_service(SHIPPED_MODEL, by=owner())
    assert scores() == pytest.approx(shipped)
    assert vetting.candidate(queue[0].id).label is Label.PLANET


@pytest.mark.parametrize(
    ("label", "is_transit"),
    [(Label.BINARY, True), (Label.VARIABILITY, False), (Label.OTHER, False)],
)
def test_the_latest_label_teaches_and_unsure_stays_out(queue, monkeypatch, label, is_transit):
    taught = []

    def retrain(features, is_transit, stars, **options):
        taught.extend(is_transit)
        return Classifier.pretrained()

    monkeypatch.setattr(retraining, "retrain", retrain)
    for candidate, vote in [(0, Label.UNSURE), (0, label), (1, Label.PLANET), (1, Label.UNSURE)]:
        vetting.cast_vote(queue[candidate], vote, by=owner())
    assert learning.retrain(by=owner()).labels == {str(queue[0].id): label.value}
    assert taught == [is_transit]


def test_a_crash_while_rescoring_leaves_the_old_model_and_scores(queue, monkeypatch):
    def crash(**_):
        raise OSError("disk full")

    before = scores()
    vetting.cast_vote(queue[0], Label.PLANET, by=owner())
    monkeypatch.setattr(retraining, "retrain", lambda *_, **__: Classifier.pretrained())
    monkeypatch.setattr(learning, "Promotion", crash)
    with pytest.raises(OSError, match="disk full"):
        learning.retrain(by=owner())
    assert [model.id for model in learning.versions()[0]] == [SHIPPED_MODEL]
    assert {row.model_id for row in catalogue.listed(limit=99)} == {SHIPPED_MODEL}
    assert scores() == before


def test_retraining_needs_a_label():
    with pytest.raises(InputError, match="label some candidates"):
        learning.retrain(by=owner())


def test_labels_on_simulated_stars_teach_only_on_request_and_the_model_says_so(
    queue, search, star, monkeypatch
):
    monkeypatch.setattr(retraining, "retrain", lambda *_, **__: Classifier.pretrained())
    practice = vetting.candidate(enqueue(search(star), by=owner()).candidate_ids[0])
    vetting.cast_vote(practice, Label.PLANET, by=owner())
    with pytest.raises(InputError, match="Only simulated stars"):
        learning.retrain(by=owner())

    vetting.cast_vote(queue[0], Label.BINARY, by=owner())
    assert list(learning.retrain(by=owner()).labels) == [str(queue[0].id)]
    both = learning.retrain(by=owner(), simulated=True)
    assert "2 labels (1 on simulated stars)" in wording.model_origin(both)


def test_one_retraining_runs_in_the_background_while_labels_go_on(queue, monkeypatch):
    may_finish = Event()

    def retrain(*_, **__):
        may_finish.wait()
        return Classifier.pretrained()

    monkeypatch.setattr(retraining, "retrain", retrain)
    vetting.cast_vote(queue[0], Label.PLANET, by=owner())
    job = background.start_retraining(by=owner(), simulated=False)
    again = background.start_retraining(by=owner(), simulated=False)
    vetting.cast_vote(queue[1], Label.PLANET, by=owner())
    may_finish.set()
    assert again is job
    assert job.model.result().id == learning.versions()[1] != SHIPPED_MODEL
    assert background.running() is None
