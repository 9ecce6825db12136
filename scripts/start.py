"""Run streamgaze from a checkout, installing what it needs: python scripts/start.py demo"""

import sys

from environment import prepare, run_python

prepare()
run_python("-m", "streamgaze", *sys.argv[1:])
