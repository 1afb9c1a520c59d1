"""Puts the application together. Nothing is opened or started until it is served."""

import gc
import threading
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning
from threadpoolctl import threadpool_limits

from backprop_playground.app import errors, pages, routes
from backprop_playground.app.guards.access import AccessCheck
from backprop_playground.app.guards.body import BodyLimit
from backprop_playground.app.guards.disconnects import CancelWhenGone
from backprop_playground.app.routes.catalogue import built_catalogue
from backprop_playground.app.settings import Settings
from backprop_playground.app.visitors.resources import open_resources
from backprop_playground.core.runs import warm_up

DESCRIPTION = """
Build a network, step it, and look at every number of its forward and backward pass.

Start with `POST /api/networks` and the body `{}`. `layers` lists layers 1 … L+1; a weight matrix
has a row per unit, and other matrices a row per sample. Looking never changes a run.
"""

# FastAPI hides this one with `catch_warnings`, which is not safe in threads: Numba uses it too, and
# puts back its own copy of the filters. A filter that is set before either starts is in every copy.
warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)


def _warm_up() -> None:
    # The scheduler shares out the cores; threads inside BLAS would only fight over them.
    threadpool_limits(1)
    built_catalogue()  # every page waits for it, and none for the compiler
    warm_up.warm_up()
    gc.collect()
    # Otherwise every full collection pauses the server to walk all that has been imported.
    gc.freeze()


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_resources(settings) as app.state.resources:
            if not warm_up.finished.is_set():
                threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
            yield

    app = FastAPIOffline(
        title="Backprop Playground",
        version=version("backprop-playground"),
        description=DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        separate_input_output_schemas=False,
        lifespan=lifespan,
    )
    errors.install(app)
    for router in routes.routers():
        app.include_router(router, prefix="/api", responses=errors.ERROR_RESPONSES)
    pages.install(app)
    # The last one added is the first that a request meets.
    app.add_middleware(CancelWhenGone)
    app.add_middleware(BodyLimit, quotas=settings.quotas)
    app.add_middleware(AccessCheck, settings=settings)
    return app


app = create_app()
