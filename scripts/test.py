"""Run the tests, installing what they need: python scripts/test.py [--data FOLDER] [pytest's options]"""

import argparse
import os
from pathlib import Path

from environment import ROOT, prepare, run_python
from system_programs import install_missing

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--data", type=Path, help="also check against the real recordings in this folder")
options, for_pytest = parser.parse_known_args()
if options.data:
    if not options.data.is_dir():
        parser.error(f"there is no folder {options.data}")
    os.environ["STREAMGAZE_DATA"] = str(options.data.resolve())

prepare("test")
install_missing()
run_python("-m", "pytest", "--numprocesses", "2", *for_pytest, cwd=ROOT)
