"""Surveys, and whether a candidate repeats."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# Until now each transit was a candidate of its own, so its lookalikes are among the star's rows.
COUNT_LOOKALIKES = """
UPDATE candidates SET dips = 1 + (
    SELECT count(*) FROM candidates AS other
    WHERE other.star_id = candidates.star_id AND other.id != candidates.id
    AND abs(other.depth - candidates.depth) < 0.2 * candidates.depth
    AND abs(other.duration - candidates.duration) < 0.2 * candidates.duration
)
"""


def upgrade() -> None:
    op.add_column("candidates", sa.Column("dips", sa.Integer(), server_default="1", nullable=False))
    op.add_column("candidates", sa.Column("repeat_period", sa.Double()))
    op.add_column("stars", sa.Column("alias", sa.Text()))
    op.create_index("ix_stars_alias", "stars", ["alias"])
    op.add_column("stars", sa.Column("files", sa.Text()))
    op.execute(COUNT_LOOKALIKES)
    _create(
        "surveys",
        *_required(sa.Text(), "title", "started_by", "sources_hash", "state", "stage"),
        *_required(sa.JSON(), "sources"),
        *_required(sa.Boolean(), "stop_requested"),
        *_required(sa.Integer(), "total", "done"),
        *_required(sa.Double(), "seconds"),
        *_required(sa.DateTime(), "created_at", "updated_at"),
        sa.Column("problem", sa.Text()),
        sa.Column("process", sa.JSON()),
        sa.Column("seconds_left", sa.Double()),
    )
    _create(
        "surveyed",
        *_required(sa.Integer(), "survey_id", "segments", "peaks", "candidate_events"),
        *_required(sa.Text(), "key"),
        *_required(sa.Boolean(), "searched"),
        sa.Column("star_id", sa.Integer(), index=True),
        _points("surveyed", "survey_id", at="surveys", ondelete="CASCADE"),
        _points("surveyed", "star_id", at="stars", ondelete="SET NULL"),
        sa.UniqueConstraint("survey_id", "key", name="uq_surveyed_survey_id_key"),
    )
    _create(
        "survey_failures",
        sa.Column("surveyed_id", sa.Integer(), nullable=False, index=True),
        *_required(sa.Text(), "item", "cause", "message"),
        _points("survey_failures", "surveyed_id", at="surveyed", ondelete="CASCADE"),
    )
    _create(
        "survey_events",
        sa.Column("surveyed_id", sa.Integer(), nullable=False, index=True),
        *_required(sa.Text(), "mission"),
        *_required(sa.Boolean(), "dated", "is_candidate"),
        *_required(sa.Double(), "time"),
        _points("survey_events", "surveyed_id", at="surveyed", ondelete="CASCADE"),
    )


def _create(table: str, *parts: sa.schema.SchemaItem) -> None:
    key = sa.PrimaryKeyConstraint("id", name=f"pk_{table}")
    op.create_table(table, sa.Column("id", sa.Integer(), nullable=False), *parts, key)


def _required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _points(table: str, column: str, *, at: str, ondelete: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{at}.id"], name=name, ondelete=ondelete)
