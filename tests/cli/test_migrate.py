from concurrent.futures import ThreadPoolExecutor

from tests.support.processes import phrasegate


def test_several_processes_may_migrate_at_once(database_url):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: phrasegate("migrate", database_url=database_url), "abc"))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3
