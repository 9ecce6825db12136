import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"


@pytest.mark.parametrize("hours_and_minutes", [("0.2", "0"), ("0", "0.4")], ids=["at speed", "live"])
def test_a_short_soak(hours_and_minutes):
    hours, minutes = hours_and_minutes
    command = [sys.executable, SOAK, "--hours", hours, "--minutes", minutes, "--viewers", "6"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=220)
    assert done.returncode == 0 and "The replay equals the feed" in done.stdout, done.stdout + done.stderr
