"""Catalogued signals, imported votes that wait, and ids that are never used again."""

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
    _create_waiting_votes()
    if op.get_bind().dialect.name == "sqlite":
        # Or a deleted row's id, which an open page may still hold, would go to the next new one.
        for table in ("stars", "candidates"):
            never_again = {"sqlite_autoincrement": True}
            with op.batch_alter_table(table, recreate="always", table_kwargs=never_again):
                pass


def _create_waiting_votes() -> None:
    labels = "PLANET", "BINARY", "VARIABILITY", "INSTRUMENTAL", "OTHER", "UNSURE", "DISPUTED"
    flags = "simulated", "is_undo", "is_decision"
    op.create_table(
        "waiting_votes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("uid", "star", "vetter", "note")),
        sa.Column("fingerprint", sa.BigInteger()),
        *(sa.Column(name, sa.Double()) for name in ("time", "bjd", "duration", "period")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in flags),
        sa.Column("label", sa.Enum(*labels, name="label", native_enum=False, length=20)),
        sa.Column("foreign_model", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_waiting_votes"),
        sa.UniqueConstraint("uid", name="uq_waiting_votes_uid"),
    )
    for column in ("star", "fingerprint"):
        op.create_index(f"ix_waiting_votes_{column}", "waiting_votes", [column])
