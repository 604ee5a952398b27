from tests.support.browser import browser, client, page  # noqa: F401
