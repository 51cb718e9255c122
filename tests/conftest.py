from pathlib import Path

import pytest
from click.testing import CliRunner

from nyears.cli import main
from nyears.common.device import cuda_available

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real graphs, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real graphs are not here")
    return SHARED / "data"


@pytest.fixture
def cuda():
    if not cuda_available():
        pytest.skip("no CUDA device")
    return "cuda"


@pytest.fixture(scope="session")
def run():
    """Run the command in this process. A traceback fails the test."""

    def invoke(*arguments):
        return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)

    return invoke
