"""A round keeps its blind votes; notes with no label; undo and redo; whose imported votes are."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from db.consensus import ANSWERS, agreed
from db.tables import Label

revision = "0008"
down_revision = "0007"

LABEL = sa.Enum(Label, native_enum=False, length=20)

# Nobody knows whether a later vote was still blind, so the first is the record.
KEEP_FIRST_VOTES = """
UPDATE round_assignments SET label = first_label,
    revealed_at = CASE WHEN first_label IS NOT NULL THEN touched_at END
"""
COUNT_THEM = """
UPDATE round_items SET votes =
    (SELECT count(label) FROM round_assignments WHERE item_id = round_items.id)
"""
FIRST_VOTES = """
SELECT min(v.id) AS first, r.id AS round
FROM round_assignments a JOIN round_items i ON i.id = a.item_id JOIN rounds r ON r.id = i.round_id
JOIN {table} v ON {about} AND v.vetter = a.vetter AND v.label = a.label
WHERE NOT v.is_undo AND NOT v.is_decision AND v.created_at >= r.created_at
GROUP BY r.id, a.item_id, a.vetter
"""
MARK = """
UPDATE {table} SET round_started = (SELECT created_at FROM rounds WHERE id = :round)
WHERE id = :first
"""
ABOUT = {
    "votes": "v.candidate_id = i.candidate_id AND NOT r.is_practice AND v.foreign_model IS NULL",
    "round_trial_votes": "v.item_id = i.id",
}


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
    op.execute(KEEP_FIRST_VOTES)
    op.execute(COUNT_THEM)
    op.drop_column("round_assignments", "first_label")
    run = op.get_bind().execute
    for table, about in ABOUT.items():
        if found := run(sa.text(FIRST_VOTES.format(table=table, about=about))).mappings().all():
            run(sa.text(MARK.format(table=table)), [dict(row) for row in found])
    _dispute_labels_that_contradict_a_round()
    _create_tables()


def _dispute_labels_that_contradict_a_round() -> None:
    names = "candidate_id", "created_at", "is_decision", "round_started"
    votes = sa.table("votes", *map(sa.column, names), sa.column("label", LABEL))
    candidates = sa.table("candidates", sa.column("id"), sa.column("label", LABEL))
    run, histories = op.get_bind().execute, defaultdict(list)
    for act in run(votes.select().order_by(votes.c.created_at.desc())):
        histories[act.candidate_id].append(act)
    for number, history in histories.items():
        if result := _binding_result(history):
            other = candidates.c.id == number, candidates.c.label.is_distinct_from(result)
            run(candidates.update().where(*other).values(label=Label.DISPUTED))


def _binding_result(history: list[Any]) -> Label | None:
    """Of the last round that has one, unless a lead has decided since."""
    last = next((act for act in history if act.is_decision), None)
    ruling = last if last and last.label else None
    for act in history[: history.index(ruling) if ruling else None]:
        if act.round_started:
            result = agreed(one.label for one in history if one.round_started == act.round_started)
            if result in ANSWERS or (result is Label.DISPUTED and not ruling):
                return result
    return None


def _create_tables() -> None:
    op.create_table(
        "trail_entries",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("vetter", sa.Text(), nullable=False),
        sa.Column("round_id", sa.Integer(), sa.ForeignKey("rounds.id")),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer(), sa.ForeignKey("candidates.id")),
        sa.Column("label", LABEL, nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("is_undone", sa.Boolean(), nullable=False),
        sa.Column("act_id", sa.Integer(), nullable=False),
    )
    for columns in (["vetter", "round_id", "is_undone", "id"], ["candidate_id", "vetter"]):
        op.create_index(f"ix_trail_entries_{'_'.join(columns)}", "trail_entries", columns)
    op.create_table(
        "accounts",
        sa.Column("vetter", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), nullable=False, unique=True),
    )
