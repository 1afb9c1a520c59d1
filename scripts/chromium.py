"""Finding, launching and watching Chromium. `python -m scripts.chromium` gets one if needed."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import Browser, BrowserContext, ConsoleMessage, sync_playwright

from scripts.environment import run

SHELL = "chromium-headless-shell"  # with no window to draw, tests take a quarter less time
NAMES = (SHELL, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FEATURES_OFF = (
    # Each window would load its address bar as a web page, and start a spare process.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton"),
    *("PreloadTopChromeWebUI", "InitialWebUI", "SpareRendererForSitePerProcess"),
    # Our list replaces Playwright's. These of its own delay a page or call other servers.
    *("PaintHolding", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "MediaRouter"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch", "AimEnabled"),
    *("LensOverlay", "DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
)


def system_chromium() -> str | None:
    """The browser that $CHROMIUM names, or else the first one on PATH."""
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def install_chromium() -> None:
    # Ubuntu has apt-get too, but its package is only a pointer to a snap.
    on_debian = (
        sys.platform == "linux"
        and shutil.which("apt-get") is not None
        and platform.freedesktop_os_release()["ID"] == "debian"
    )
    if on_debian and os.geteuid() == 0:
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--no-install-recommends", SHELL, "fonts-liberation")
    else:  # does nothing if it is there already
        run(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium")


@contextmanager
def running_chromium() -> Iterator[Browser]:
    """Headless: the system's if there is one, and Playwright's own otherwise."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=system_chromium(),
            args=[
                "--disable-gpu",
                "--disable-quic",
                f"--disable-features={','.join(FEATURES_OFF)}",
            ],
        )
        with browser:
            yield browser


class Problems:
    """Collects console errors, uncaught exceptions and requests that leave this machine."""

    def __init__(self) -> None:
        self._seen: list[str] = []
        self._allowed: list[str] = []

    def watch(self, context: BrowserContext) -> None:
        context.on("console", self._on_console)
        context.on("weberror", lambda event: self._seen.append(f"uncaught: {event.error}"))
        context.on("request", lambda request: self._on_request(request.url))
        context.on(
            "page", lambda page: page.on("websocket", lambda link: self._on_request(link.url))
        )

    def allow(self, text: str) -> None:
        """Expect problems that hold this text: Chromium logs every 4xx answer as an error."""
        self._allowed.append(text)

    @property
    def unexpected(self) -> list[str]:
        return [seen for seen in self._seen if not any(text in seen for text in self._allowed)]

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self._seen.append(f"console: {message.text} ({message.location['url']})")

    def _on_request(self, url: str) -> None:
        # data: and blob: addresses have no host.
        if urlsplit(url).hostname not in (None, "127.0.0.1", "localhost"):
            self._seen.append(f"outside request: {url}")


if __name__ == "__main__" and system_chromium() is None:
    install_chromium()
