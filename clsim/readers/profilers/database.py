"""Reading a profiler's SQLite file, whose tables and columns come and go with its version and options."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place

MARK = b"SQLite format 3\0"
_STAMPS = ("start", "end", "start_id", "end_id")


class Database:
    """The file's tables. Its views are never run."""

    def __init__(self, connection: sqlite3.Connection, file: str) -> None:
        self._file = file
        self._connection = connection
        self.tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def rows(self, table: str, *columns: str) -> Iterator[tuple[Any, ...]]:
        """These columns of each row. A column that the table lacks holds None, and a missing table has no rows.

        A table without the stamps that are asked for is of an unknown schema, and is refused.
        """
        if table not in self.tables:
            return iter(())
        present = {
            name.lower() for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", [table])
        }
        if lacking := [column for column in columns if column in _STAMPS and column not in present]:
            message = f"the database has an unknown schema{self._version()}: {table} has no column '{lacking[0]}'"
            raise InputError(message, Place(self._file), "Export the timeline as CSV or JSON instead.")
        selected = ", ".join(_quoted(column) if column.lower() in present else "NULL" for column in columns)
        return self._connection.execute(f"SELECT {selected} FROM {_quoted(table)}")

    def _version(self) -> str:
        """As rocprofv3 and Nsight Systems state it."""
        tables = [table for table in self.tables if table.startswith(("rocpd_metadata", "META_DATA_EXPORT"))]
        rows = (row for table in tables for row in self.rows(table, "tag", "name", "value"))
        stated = (value for tag, name, value in rows if str(tag or name).lower().endswith("schema_version"))
        return next((f", version {value}" for value in stated), "")


@contextlib.contextmanager
def opened(content: bytes, file: str) -> Iterator[Database]:
    """The database with this content. Nothing is written, beside the file either."""
    try:
        with contextlib.closing(_connect(content, file)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            yield Database(connection, file)
    except sqlite3.Error as error:
        raise InputError(f"the database is damaged or cut short ({error})", Place(file)) from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        hint = "Use the file as the profiler wrote it."
        raise InputError("a value in the database is missing or of the wrong kind", Place(file), hint) from None


def _connect(content: bytes, file: str) -> sqlite3.Connection:
    log = Path(f"{file}-wal")
    if log.is_file() and log.stat().st_size:
        hint = "Wait until the profiler has ended, or run: sqlite3 FILE 'PRAGMA wal_checkpoint(TRUNCATE)'"
        raise InputError(f"some of the database's records are still in {log.name}", Place(file), hint)
    connection = sqlite3.connect(":memory:")
    # Bytes 18 and 19 hold 2 in a file that keeps a write-ahead log, which a database in memory cannot do.
    connection.deserialize(content if content[18:20] != b"\2\2" else content[:18] + b"\1\1" + content[20:])
    return connection


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
