"""One real server and one Chromium per worker, and a fresh browser profile per test."""

import httpx2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from scripts.chromium import Problems, running_chromium
from scripts.serving import running_server

# Generous, because the machine may be small and busy. No test is about how long something takes.
PATIENCE_SECONDS = 45
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def server():
    """The server's address, without a closing slash."""
    with running_server() as server:
        yield server.url


@pytest.fixture(scope="session")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture
def api(server):
    """An HTTP client on the server that the page uses: `api.get("/api/health")`."""
    with httpx2.Client(base_url=server, timeout=PATIENCE_SECONDS, trust_env=False) as client:
        yield client


@pytest.fixture
def problems():
    """Fails the test on a console error, an uncaught exception or an outside request."""
    problems = Problems()
    yield problems
    assert not problems.unexpected, "\n".join(problems.unexpected)


@pytest.fixture
def new_page(browser, server, problems):
    """Opens a page as a new visitor. Takes Playwright's context options, such as `viewport`."""
    contexts = []

    def open_page(**options):
        defaults = {"base_url": server, "viewport": {"width": 1440, "height": 900}}
        context = browser.new_context(**(defaults | options))
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        problems.watch(context)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def axe():
    """`assert axe(page) == []`: axe-core's serious and critical findings, a line for each."""

    def violations(page):
        # Preloading would fetch each @import again, from a wrongly resolved address.
        options = {"resultTypes": ["violations"], "preload": False}
        found = Axe().run(page, options=options).response["violations"]
        return [
            f"{violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in found
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]

    return violations
