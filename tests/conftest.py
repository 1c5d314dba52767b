import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=50, **_COMMON)
# For a longer hunt with fresh examples: pytest --hypothesis-profile thorough
settings.register_profile("thorough", derandomize=False, max_examples=3000, **_COMMON)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and cases beside the checkout, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip(f"there is no {SHARED}")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    """Run `navmine` in a scratch folder, and check its exit code."""

    def run(*arguments, code=0, **options):
        command = [sys.executable, "-m", "navmine", *map(str, arguments)]
        options = {"cwd": tmp_path, "encoding": "utf-8", "timeout": 120} | options
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in str(done.stderr)
        return done

    return run
