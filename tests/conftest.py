import os
from pathlib import Path

import pytest
from system_programs import missing

# LSL reads this once per process, and multicasts without it.
os.environ["LSLAPICFG"] = str(Path(__file__).with_name("lsl_api.cfg"))

MISSING_PROGRAMS = missing()
DATA = os.environ.get("STREAMGAZE_DATA")
collect_ignore = [] if DATA else ["real_data"]


def pytest_report_header():
    return f"real recordings: {DATA or 'not checked (set STREAMGAZE_DATA to their folder)'}"


def pytest_runtest_setup(item):
    for program in MISSING_PROGRAMS:
        if item.get_closest_marker(program):
            give_up = pytest.fail if os.environ.get("STREAMGAZE_REQUIRE_ALL") else pytest.skip
            give_up(f"{item.nodeid} needs {program}, which is not installed.")


@pytest.fixture(scope="session")
def data():
    return Path(DATA).resolve()
