"""The schema. A change to it needs a new version, and a migration from the one before."""

from collections.abc import Callable

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    cast,
    extract,
    func,
)

VERSION = 2

# The database's clock, since the replicas' own may differ.
NOW = cast(extract("epoch", func.current_timestamp()), BigInteger)

metadata = MetaData()
schema = Table(
    "crossgaze_schema",
    metadata,
    Column("version", Integer, nullable=False),
    Column("salt", String(32), nullable=False),  # for the digests of API keys
)
glossaries = Table(
    "crossgaze_glossaries",
    metadata,
    Column("id", String(36), primary_key=True),
    Column("owner", String(64), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("revision", String(32), nullable=False, server_default=""),
)
dictionaries = Table(
    "crossgaze_dictionaries",
    metadata,
    Column("glossary", ForeignKey(glossaries.c.id, ondelete="CASCADE"), primary_key=True),
    Column("source", String(16), primary_key=True),
    Column("target", String(16), primary_key=True),
    Column("term_count", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("terms", JSON, nullable=False),
)
jobs = Table(
    "crossgaze_jobs",
    metadata,
    Column("number", Integer().with_variant(BigInteger, "postgresql"), primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("owner", String(64), nullable=False, index=True),
    Column("secret", String(64), nullable=False),  # the digest of the ticket's secret
    Column("name", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("status", String(16), nullable=False, index=True),
    Column("progress", Float, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    Column("token", String(32)),
    Column("held_until", BigInteger, nullable=False, default=0),
    Column("expires_at", BigInteger, index=True),
    Column("size", BigInteger, nullable=False),
    Column("outcome", JSON),
)
# Files have a table of their own, since a running job's row is rewritten twice a second.
files = Table(
    "crossgaze_files",
    metadata,
    Column("job", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("fields", JSON),
    Column("content", LargeBinary, nullable=False),  # the source, and then its translation
)
usage = Table(
    "crossgaze_usage",
    metadata,
    Column("month", String(7), primary_key=True),  # as 2026-01, in UTC
    Column("owner", String(64), primary_key=True),
    Column("process", String(32), primary_key=True),  # the process that counted these characters
    Column("name", Text, nullable=False),
    Column("characters", BigInteger, nullable=False),
)


def _add_usage_and_revisions(connection: Connection) -> None:
    usage.create(connection)
    connection.exec_driver_sql(
        "ALTER TABLE crossgaze_glossaries ADD COLUMN revision VARCHAR(32) DEFAULT '' NOT NULL"
    )


# Each function migrates from the version that is its key to the next.
MIGRATIONS: dict[int, Callable[[Connection], None]] = {1: _add_usage_and_revisions}
