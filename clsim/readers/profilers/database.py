"""Reading a profiler's SQLite file, whose tables and columns come and go with its version and options."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place

MARK = b"SQLite format 3\0"


class Database:
    """The file's tables. Its views are never run."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def rows(self, table: str, *columns: str) -> Iterator[tuple[Any, ...]]:
        """These columns of each row. A column that the table lacks holds None, and a missing table has no rows."""
        if table not in self.tables:
            return iter(())
        present = {
            name.lower() for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", [table])
        }
        selected = ", ".join(_quoted(column) if column.lower() in present else "NULL" for column in columns)
        return self._connection.execute(f"SELECT {selected} FROM {_quoted(table)}")


@contextlib.contextmanager
def opened(content: bytes, file: str) -> Iterator[Database]:
    """The database with this content. Nothing is written, beside the file either."""
    try:
        with contextlib.closing(_connect(content, file)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            yield Database(connection)
    except sqlite3.Error as error:
        raise InputError(f"the database is damaged or cut short ({error})", Place(file)) from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"the database has a value of the wrong kind ({error})", Place(file)) from None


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
