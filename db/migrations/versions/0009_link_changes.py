"""When a link last changed, so that a restore can tell whether the team here is out of date."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("people", sa.Column("link_changed_at", sa.DateTime()))
