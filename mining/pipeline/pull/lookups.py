"""The queries of a pull, which share one database although the pull goes on writing."""

from typing import Self

from mining.lake.lake import Lake
from mining.lake.schema.spec import TableSpec
from mining.warehouse.database import Database, Row, lake_errors


class Lookups:
    def __init__(self, lake: Lake) -> None:
        self.lake = lake
        self._database: Database | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._database:
            self._database.connection.close()

    def rows(self, name: str, *tables: TableSpec, **parameters: object) -> list[Row]:
        """The rows of `sql/pulls/NAME.sql`, over these tables as they are now."""
        self._database = self._database or Database(self.lake)
        with lake_errors():
            for table in tables:
                self._database.narrow(table, self.lake[table].snapshot().files)
        return self._database.rows(f"pulls/{name}", **parameters)
