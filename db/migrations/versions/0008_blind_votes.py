"""A round keeps its blind votes; notes with no label; undo and redo; whose imported votes are.

The rules of consensus are written out as they were then, since the product's may change.
"""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

GRACE = timedelta(seconds=20)
ABOUT = {
    "votes": "v.candidate_id = i.candidate_id AND NOT r.is_practice AND v.foreign_model IS NULL",
    "round_trial_votes": "v.item_id = i.id",
}
ACTS_IN_ROUNDS = """
SELECT v.id, v.label, v.is_undo, v.created_at, a.item_id, a.vetter, a.first_label, i.answer,
    r.id AS round
FROM round_assignments a JOIN round_items i ON i.id = a.item_id JOIN rounds r ON r.id = i.round_id
JOIN {table} v ON {about} AND v.vetter = a.vetter
WHERE a.first_label IS NOT NULL AND NOT v.is_decision
    AND v.created_at BETWEEN r.created_at AND coalesce(r.closed_at, v.created_at)
ORDER BY a.item_id, a.vetter, v.id
"""
MARK_AS_BLIND = """
UPDATE {table} SET round_started = (SELECT created_at FROM rounds WHERE id = :round) WHERE id = :id
"""
CORRECT_A_SLIP = """
UPDATE round_assignments SET first_label = :label WHERE item_id = :item AND vetter = :vetter
"""
KEEP_BLIND_VOTES = """
UPDATE round_assignments SET label = first_label,
    revealed_at = CASE WHEN first_label IS NOT NULL THEN touched_at END
"""
COUNT_THEM = """
UPDATE round_items SET votes =
    (SELECT count(label) FROM round_assignments WHERE item_id = round_items.id)
"""
HISTORIES = """
SELECT candidate_id, label, is_decision, round_started FROM votes
ORDER BY created_at DESC, uid DESC
"""
DISPUTE = """
UPDATE candidates SET label = 'DISPUTED' WHERE id = :id AND coalesce(label, '') != :result
"""


def upgrade() -> None:
    for table in (*ABOUT, "waiting_votes"):
        op.add_column(
            table, sa.Column("is_note", sa.Boolean(), server_default=sa.false(), nullable=False)
        )
        op.add_column(table, sa.Column("round_started", sa.DateTime()))
    op.add_column("round_assignments", sa.Column("revealed_at", sa.DateTime()))
    op.create_index(
        "ix_round_assignments_vetter_revealed_at", "round_assignments", ["vetter", "revealed_at"]
    )
    for table in ABOUT:
        _find_blind_votes(table)
    op.execute(KEEP_BLIND_VOTES)
    op.execute(COUNT_THEM)
    op.drop_column("round_assignments", "first_label")
    _dispute_labels_that_contradict_a_round()
    _create_tables()


def _find_blind_votes(table: str) -> None:
    """Each person's first on an item, but for slips. Nobody knows what they had seen by a later."""
    run = op.get_bind().execute
    query = sa.text(ACTS_IN_ROUNDS.format(table=table, about=ABOUT[table]))
    found = run(query.columns(created_at=sa.DateTime)).all()
    for (item, vetter), own in groupby(found, lambda act: (act.item_id, act.vetter)):
        acts = list(own)
        # They may have voted from outside the round, before a lead added them to it.
        while acts and (acts[0].is_undo or acts[0].label != acts[0].first_label):
            del acts[0]
        while len(acts) > 1 and _is_slip(*acts[:2]):
            del acts[:2]
            label = acts[0].label if acts else None
            run(sa.text(CORRECT_A_SLIP), {"label": label, "item": item, "vetter": vetter})
        if acts:
            run(sa.text(MARK_AS_BLIND.format(table=table)), acts[0]._asdict())


def _is_slip(vote: Any, then: Any) -> bool:
    """Undone at once, on an item that does not give its answer away."""
    return then.is_undo and then.created_at - vote.created_at < GRACE and not vote.answer


def _dispute_labels_that_contradict_a_round() -> None:
    run, histories = op.get_bind().execute, defaultdict(list)
    for act in run(sa.text(HISTORIES)):
        histories[act.candidate_id].append(act)
    for number, history in histories.items():
        if result := _binding_result(history):
            run(sa.text(DISPUTE), {"id": number, "result": result})


def _binding_result(history: list[Any]) -> str | None:
    """Of the last round that has one, unless a lead has decided since."""
    last = next((act for act in history if act.is_decision), None)
    ruling = last if last and last.label else None
    for act in history[: history.index(ruling) if ruling else None]:
        blind = (one.label for one in history if one.round_started == act.round_started)
        if act.round_started and (counts := Counter(one for one in blind if one != "UNSURE")):
            ((label, most),) = counts.most_common(1)
            if 3 * most >= 2 * counts.total():
                return str(label)
            if not ruling:
                return "DISPUTED"
    return None


def _create_tables() -> None:
    op.create_table(
        "trail_entries",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("vetter", sa.Text(), nullable=False),
        sa.Column("round_id", sa.Integer(), sa.ForeignKey("rounds.id")),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer(), sa.ForeignKey("candidates.id")),
        sa.Column("label", sa.String(20), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("is_undone", sa.Boolean(), nullable=False),
        sa.Column("act_id", sa.Integer(), nullable=False),
    )
    for columns in (["vetter", "round_id", "is_undone", "id"], ["candidate_id", "vetter"]):
        op.create_index(f"ix_trail_entries_{'_'.join(columns)}", "trail_entries", columns)
    op.create_table(
        "accounts",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("vetter", sa.Text(), nullable=False),
    )
