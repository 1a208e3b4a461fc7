from sqlalchemy import MetaData, select


def contents(database, like=None):
    """Every row by table; of those tables and columns only that `like` has."""
    tables = MetaData()
    tables.reflect((like or database).engine)
    with database.engine.connect() as connection:
        return {
            name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in tables.tables.items()
            if name != "alembic_version"
        }
