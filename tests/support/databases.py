import pytest

DATABASES = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
on_both_databases = pytest.mark.parametrize(
    "module_database_url", DATABASES, indirect=True, scope="module"
)
