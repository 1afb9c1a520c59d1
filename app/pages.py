"""The pages, and the files that they load.

A page named `step` is templates/step.html with static/step/main.js and static/step/main.css.
Every page sits directly under the root and uses relative URLs, so a path prefix needs no care.
"""

import mimetypes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from starlette.types import Scope

ROOT = Path(__file__).parent.parent
PLOTLY_URL = "static/vendor/plotly/plotly-cartesian.min.js"
MEDIA_TYPES = {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


@dataclass(frozen=True)
class Page:
    name: str
    path: str
    title: str


PAGES = (
    Page("playground", "", "Playground"),
    Page("graph", "graph", "Graph"),
    Page("step", "step", "Step through"),
    Page("layers", "layers", "Layers"),
    Page("check", "check", "Check"),
    Page("compare", "compare", "Compare"),
    Page("data", "data", "Data"),
    Page("lessons", "lessons", "Lessons"),
)

templates = Jinja2Templates(ROOT / "templates")
templates.env.globals.update(pages=PAGES, plotly_url=PLOTLY_URL)
router = APIRouter(include_in_schema=False)


def _renderer(page: Page) -> Callable[[Request], Response]:
    def render(request: Request) -> Response:
        return templates.TemplateResponse(request, f"{page.name}.html", {"page": page})

    return render


for _page in PAGES:
    router.add_api_route(f"/{_page.path}", _renderer(_page), response_class=HTMLResponse)


class _RevalidatedFiles(StaticFiles):
    """Browsers ask before reusing a file, so an upgrade never mixes old modules with new."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def install(app: FastAPI) -> None:
    # Python takes these from Windows' registry, where other programs leave wrong ones.
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.include_router(router)
    app.mount("/static", _RevalidatedFiles(directory=ROOT / "static"), name="static")
