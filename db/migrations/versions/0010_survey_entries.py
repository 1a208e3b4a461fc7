"""A survey keeps its own record of its entries, and is finished only when nothing is left."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

# A funnel was read from the queue. What came after the survey's end is another survey's.
ENTRIES = """
INSERT INTO survey_entries (surveyed_id, candidate_id, dips, failed_checks, known)
SELECT min(surveyed.id), candidates.id, candidates.dips, candidates.failed_checks, candidates.known
FROM surveyed
JOIN surveys ON surveys.id = surveyed.survey_id
JOIN candidates ON candidates.star_id = surveyed.star_id
WHERE surveyed.candidate_events > 0 AND candidates.is_candidate
    AND candidates.created_at <= surveys.updated_at
GROUP BY surveys.id, candidates.id
"""
TO_RETRY = """
FROM surveyed JOIN survey_failures ON survey_failures.surveyed_id = surveyed.id
WHERE surveyed.survey_id = surveys.id
    AND cause NOT IN ('cannot be read', 'cannot be searched', 'no such star', 'no light curves')
"""
CORRECTIONS = (
    "UPDATE surveyed SET star = ''",
    "UPDATE surveys SET compared = (state = 'finished')",
    "UPDATE survey_failures SET cause = 'no longer there' WHERE message = 'there is no such file.'",
    "UPDATE survey_failures SET cause = 'cannot be opened' WHERE message LIKE 'it cannot be open%'",
    f"UPDATE surveys SET done = done - (SELECT count(DISTINCT surveyed.id) {TO_RETRY})",
    """UPDATE surveys SET state = 'failed', problem = 'No star could be searched.'
    WHERE state = 'finished'
        AND NOT EXISTS (SELECT 1 FROM surveyed WHERE survey_id = surveys.id AND searched)""",
    "UPDATE surveys SET state = 'incomplete' WHERE state = 'finished' AND done < total",
)


def upgrade() -> None:
    op.add_column("surveys", sa.Column("remark", sa.Text()))
    op.add_column("surveys", sa.Column("workers", sa.Integer()))
    op.add_column(
        "surveys", sa.Column("compared", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("surveyed", sa.Column("star", sa.Text()))
    op.create_table(
        "survey_entries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("surveyed_id", sa.Integer(), nullable=False),
        sa.Column("candidate_id", sa.Integer()),
        sa.Column("dips", sa.Integer(), nullable=False),
        sa.Column("failed_checks", sa.Integer()),
        sa.Column("known", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_survey_entries"),
        sa.ForeignKeyConstraint(
            ["surveyed_id"],
            ["surveyed.id"],
            name="fk_survey_entries_surveyed_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["candidate_id"],
            ["candidates.id"],
            name="fk_survey_entries_candidate_id",
            ondelete="SET NULL",
        ),
    )
    for column in ("surveyed_id", "candidate_id"):
        op.create_index(f"ix_survey_entries_{column}", "survey_entries", [column])
    for statement in (ENTRIES, *CORRECTIONS):
        op.execute(statement)
