"""Verdicts and model records."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("candidates", sa.Column("planet_probability", sa.Double()))
    op.add_column("candidates", sa.Column("binary_probability", sa.Double()))
    op.add_column("candidates", sa.Column("verdict", sa.Text()))
