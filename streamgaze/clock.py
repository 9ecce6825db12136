"""The steady clock on which all live stamps lie."""

import time

now = time.perf_counter
