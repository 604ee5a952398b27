import stat

import pytest
from alembic import command
from sqlalchemy import text

from app.cli.service.server import prepare_database
from app.errors import InvalidSettings
from app.settings import Settings
from app.store.database import Database
from app.store.migrate import alembic_config
from tests.support.processes import free_port


def test_the_migrations_build_the_tables_that_the_code_expects(database_url):
    for _ in range(2):
        database = prepare_database(Settings(database_url=database_url))
    config = alembic_config()
    with database.engine.connect() as config.attributes["connection"]:
        command.check(config)
        assert config.attributes["connection"].scalar(text("SELECT count(*) FROM runs")) == 0
    database.close()


def test_a_database_from_a_later_release_is_refused(database_url):
    database = prepare_database(Settings(database_url=database_url))
    database.transact(lambda c: c.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    database.close()
    with pytest.raises(InvalidSettings, match="later release"):
        prepare_database(Settings(database_url=database_url))


def test_a_new_sqlite_file_is_for_its_owner_only(tmp_path):
    path = tmp_path / "new folder" / "100%.db"
    prepare_database(Settings(database_url=f"sqlite:///{path}"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_unusable_database_is_named_without_its_password(tmp_path):
    with pytest.raises(InvalidSettings, match="must be sqlite"):
        Database("mysql://user:secret@127.0.0.1/db")
    url = f"postgres://user:secret@127.0.0.1:{free_port()}/db"
    with pytest.raises(InvalidSettings, match="cannot be used") as raised:
        prepare_database(Settings(database_url=url))
    assert "secret" not in str(raised.value)
    (tmp_path / "notes.txt").write_text("This is not a database. " * 50)
    with pytest.raises(InvalidSettings, match="not a database"):
        prepare_database(Settings(database_url=f"sqlite:///{tmp_path}/notes.txt"))
