"""Every speed benchmark beside its peer, in one run: python benchmarks/speed.py --data FOLDER [NAME...]"""

import argparse
import os
from importlib import import_module
from pathlib import Path

from common import print_table

BENCHMARKS = ("detectors", "clustering", "dashboard", "readers")

if __name__ == "__main__":
    os.environ["LSLAPICFG"] = str(Path(__file__).resolve().parent.parent / "tests" / "lsl_api.cfg")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real recordings")
    parser.add_argument("names", nargs="*", help=f"only these of: {', '.join(BENCHMARKS)}")
    options = parser.parse_args()
    rows = [row for name in options.names or BENCHMARKS for row in import_module(name).measure(options.data)]
    header = ("Work", "streamgaze", "Peer or floor", "Ratio", "Met")
    print_table(header, [(*cells, "yes" if met else "**no**") for *cells, met in rows])
