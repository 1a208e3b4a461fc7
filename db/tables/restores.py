"""When a backup took the place of the data."""

from sqlalchemy.orm import Mapped

from db.tables.base import Base, Dated


class Restore(Dated, Base):
    """A restore leaves this table alone, so a new row tells running processes of it."""

    __tablename__ = "restores"

    restored_by: Mapped[str]
    file: Mapped[str]
