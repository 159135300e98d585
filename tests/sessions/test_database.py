import contextlib
import sqlite3

from tray_sentry.state.notices import Notices, Started
from tray_sentry.storage.database import Database, statements

FIRST = statements("CREATE TABLE kept (name TEXT PRIMARY KEY)")


def test_a_migration_keeps_what_was_stored(world):
    path = str(world.root / "db")
    old = Database(path, [FIRST], ["kept"])
    old.query("INSERT INTO kept VALUES (?)", "caf\udce9")
    old.close()
    new = Database(path, [FIRST, statements("ALTER TABLE kept ADD COLUMN size INT DEFAULT 3")], ["kept"])
    assert new.query("SELECT * FROM kept") == [("caf\udce9", 3)]
    new.close()


def test_what_is_written_while_the_file_is_locked_reaches_it_later(world):
    database = Database(str(world.root / "db"), [FIRST], ["kept"])
    other = sqlite3.connect(world.root / "db", isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")
    database.query("INSERT INTO kept VALUES (?)", "a")
    assert "locked" in database.failure
    other.execute("ROLLBACK")
    database.reconnect()
    assert database.failure == ""
    assert other.execute("SELECT * FROM kept").fetchall() == [("a",)]
    other.close()
    database.close()


def test_what_another_process_dismissed_outlasts_a_spell_in_memory(tmp_path):
    path = str(tmp_path / "notices.sqlite")
    earlier, meanwhile = Started("earlier", 1.0), Started("meanwhile", 2.0)
    with contextlib.closing(Notices(path)) as daemon, contextlib.closing(Notices(path)) as command:
        daemon.set_seen([earlier], is_new=True)
        with contextlib.closing(sqlite3.connect(path)) as slow_writer:
            slow_writer.execute("BEGIN IMMEDIATE")
            daemon.set_seen([meanwhile], is_new=True)
        assert not daemon.is_on_disk
        command.dismiss([earlier])
        daemon.reconnect()
        assert daemon.of("earlier").dismissed
        assert command.of("meanwhile").is_seen
