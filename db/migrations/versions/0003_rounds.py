"""Rounds and consensus."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column(
        "candidates",
        sa.Column("at_random", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
