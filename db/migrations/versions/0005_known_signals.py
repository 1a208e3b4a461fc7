"""Catalogued signals."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "catalogues",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text()),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("entries", sa.Integer(), nullable=False),
        sa.Column("undated", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalogues"),
    )
    op.create_table(
        "known_signals",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("catalogue_id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("star", "name", "kind")),
        *(sa.Column(name, sa.Double()) for name in ("epoch", "period", "duration", "depth")),
        sa.Column("epoch_error", sa.Double(), nullable=False),
        sa.Column("period_error", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_known_signals"),
        sa.ForeignKeyConstraint(
            ["catalogue_id"],
            ["catalogues.id"],
            name="fk_known_signals_catalogue_id",
            ondelete="CASCADE",
        ),
    )
    op.create_index("ix_known_signals_star", "known_signals", ["star"])
    op.add_column(
        "candidates", sa.Column("known", sa.Text(), server_default="not checked", nullable=False)
    )
    op.add_column("candidates", sa.Column("known_as", sa.Text()))
    op.add_column("candidates", sa.Column("known_kind", sa.Text()))
