import gc
import os

# Before NumPy loads, and inherited by every server that a test starts.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
# pytest --hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")
gc.set_threshold(50_000)  # as the server has it


def pytest_collection_finish():
    # Otherwise each full collection, and each search for a fix, walks all that was imported.
    gc.freeze()


@pytest.fixture
def client(tmp_path):
    """The whole application in this process, on an empty data folder."""
    # Imported here so that tests of the mathematics do not load the web stack.
    from fastapi.testclient import TestClient

    from backprop_playground.app.main import create_app
    from backprop_playground.app.settings import Settings

    app = create_app(Settings(data_dir=tmp_path / "data"))
    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield client
