"""Conversations and receipts in one SQLite file."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiosqlite
import platformdirs

from tick.config.settings import ConfigError
from tick.domain.answer import Turn

FORMAT_VERSION = 1
IN_MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"Tick")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS turns (
    position INTEGER PRIMARY KEY,
    answer_id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL,
    asked_at INTEGER NOT NULL,
    turn TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS turns_by_conversation ON turns (conversation_id, position);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
"""


class Store:
    def __init__(self, database: aiosqlite.Connection) -> None:
        self._database = database

    async def save(self, turn: Turn) -> None:
        answer = turn.answer
        await self._database.execute_insert(
            "INSERT INTO turns (answer_id, conversation_id, asked_at, turn) VALUES (?, ?, ?, ?)",
            (
                answer.id,
                answer.conversation_id,
                int(turn.asked_at.timestamp()),
                turn.model_dump_json(exclude_computed_fields=True),
            ),
        )

    async def turn(self, answer_id: str) -> Turn | None:
        turns = await self._turns("answer_id = ?", answer_id)
        return turns[0] if turns else None

    async def recent_turns(self, conversation_id: str, most: int) -> list[Turn]:
        """Oldest first."""
        where = "conversation_id = ? ORDER BY position DESC LIMIT ?"
        return (await self._turns(where, conversation_id, most))[::-1]

    async def _turns(self, where: str, *values: str | int) -> list[Turn]:
        rows = await self._database.execute_fetchall(
            f"SELECT turn FROM turns WHERE {where}", values
        )
        return [Turn.model_validate_json(row[0]) for row in rows]


@asynccontextmanager
async def open_store(location: str | None) -> AsyncIterator[Store]:
    path = location or str(platformdirs.user_data_path("tick") / "tick.db")
    if "://" in path:
        raise ConfigError("TICK_STORE must be the path of a file.")
    try:
        if path != IN_MEMORY:
            path = await asyncio.to_thread(_private_file, Path(path))
        database = await aiosqlite.connect(path, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise ConfigError(f"Cannot open the store {path}: {error}") from None
    try:
        await _prepare(database, path)
        yield Store(database)
    finally:
        await database.close()


def _private_file(path: Path) -> str:
    """Conversations say which wallets a person cares about."""
    path = path.expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    return str(path)


async def _prepare(database: aiosqlite.Connection, path: str) -> None:
    try:
        ((owner, version, tables),) = await database.execute_fetchall(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if tables and owner != _APPLICATION_ID:
            raise ConfigError(f"{path} is another program's database. Set TICK_STORE elsewhere.")
        if version > FORMAT_VERSION:
            raise ConfigError(f"{path} was written by a newer Tick. Upgrade Tick to open it.")
        await database.executescript(_SCHEMA)
    except sqlite3.Error as error:
        raise ConfigError(f"Cannot open the store {path}: {error}") from None
