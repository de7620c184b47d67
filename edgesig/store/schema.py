"""The tables, as the steps that build them. A released step never changes: add another."""

from edgesig.errors import FaultError
from edgesig.store.engine import Engine, Sql

# Columns called sealed, wrapped, profile, detail and keyring are ciphertext. `holder` is the
# signer under whose key a row's ciphertext is, or '' for the store's own key.
STEPS: list[str] = [
    """
    CREATE TABLE meta (
        version {integer} NOT NULL,
        store TEXT NOT NULL,
        keyring {bytes} NOT NULL,
        unscrubbed {integer} NOT NULL
    ) {strict};
    CREATE TABLE signer (
        id TEXT PRIMARY KEY,
        tag {bytes} NOT NULL UNIQUE,
        profile {bytes} NOT NULL
    ) {strict};
    CREATE TABLE signer_key (
        signer TEXT PRIMARY KEY,
        wrapped {bytes} NOT NULL
    ) {strict};
    {keep_keys_in_one_place};
    CREATE TABLE item (
        holder TEXT NOT NULL,
        kind TEXT NOT NULL,
        number {integer} NOT NULL,
        sealed {bytes} NOT NULL,
        PRIMARY KEY (holder, kind, number)
    ) {strict};
    CREATE TABLE erased (
        mark {bytes} PRIMARY KEY,
        time {real} NOT NULL
    ) {strict};
    CREATE TABLE chain (
        id TEXT PRIMARY KEY,
        device TEXT NOT NULL,
        pruned {integer} NOT NULL,
        pruned_link {bytes} NOT NULL,
        last {integer} NOT NULL,
        last_link {bytes} NOT NULL,
        audit_days {integer} NOT NULL,
        receipt_days {integer} NOT NULL,
        key_id TEXT NOT NULL,
        seal {bytes} NOT NULL
    ) {strict};
    CREATE TABLE entry (
        chain TEXT NOT NULL,
        seq {integer} NOT NULL,
        time {real} NOT NULL,
        action TEXT NOT NULL,
        outcome TEXT NOT NULL,
        source TEXT NOT NULL,
        actor TEXT NOT NULL,
        model TEXT NOT NULL,
        shadow {integer} NOT NULL,
        note TEXT NOT NULL,
        subject TEXT NOT NULL,
        request {bytes} NOT NULL,
        digest {bytes} NOT NULL,
        key_id TEXT NOT NULL,
        link {bytes} NOT NULL,
        holder TEXT NOT NULL,
        detail {bytes} NOT NULL,
        PRIMARY KEY (chain, seq)
    ) {strict};
    CREATE INDEX entry_by_time ON entry (time, chain, seq);
    CREATE INDEX entry_by_holder ON entry (holder, time, chain, seq);
    CREATE TABLE request (
        key {bytes} PRIMARY KEY,
        chain TEXT NOT NULL,
        seq {integer} NOT NULL,
        holder TEXT NOT NULL,
        key_id TEXT NOT NULL,
        fields {bytes} NOT NULL,
        sealed {bytes} NOT NULL
    ) {strict};
    CREATE INDEX request_by_age ON request (chain, seq);
    CREATE INDEX request_by_holder ON request (holder);
    CREATE TABLE receipt (
        chain TEXT NOT NULL,
        seq {integer} NOT NULL,
        holder TEXT NOT NULL,
        time {real} NOT NULL,
        position {integer} NOT NULL,
        sealed {bytes} NOT NULL,
        PRIMARY KEY (chain, seq)
    ) {strict};
    CREATE INDEX receipt_by_holder ON receipt (holder)
    """,
]


def stored_version(sql: Sql, engine: Engine) -> int:
    """0 for an empty database."""
    if not sql.has_table("meta"):
        return 0
    row = sql.one("SELECT version FROM meta")
    if row is None or not isinstance(row[0], int) or row[0] < 1:
        raise FaultError(f"the store {engine.name} is damaged: it has no version")
    check_not_newer(row[0], engine)
    return row[0]


def check_not_newer(version: int, engine: Engine) -> None:
    if version > len(STEPS):
        raise FaultError(
            f"the store {engine.name} is from a newer version of edgesig (schema {version}, and "
            f"this one knows {len(STEPS)}): upgrade edgesig on this device"
        )


def migrate(sql: Sql, engine: Engine, version: int) -> None:
    """Apply the steps after `version`, inside the caller's exclusive transaction."""
    for step in STEPS[version:]:
        for statement in step.format_map(engine.dialect).split(";"):
            sql.run(statement)
    sql.run("UPDATE meta SET version = ?", len(STEPS))
