import os
from pathlib import Path

import pytest

# LSL reads this once per process, and multicasts without it.
os.environ["LSLAPICFG"] = str(Path(__file__).with_name("lsl_api.cfg"))

DATA = os.environ.get("STREAMGAZE_DATA")
collect_ignore = [] if DATA else ["real_data"]


def pytest_report_header():
    return f"real recordings: {DATA or 'not checked (set STREAMGAZE_DATA to their folder)'}"


@pytest.fixture(scope="session")
def data():
    return Path(DATA).resolve()
