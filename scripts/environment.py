"""The checkout's own Python environment, in .venv, made and brought up to date on demand."""

import hashlib
import os
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extra=""):
    """Install the project, with an extra if named, unless that was done for this pyproject.toml."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"streamgaze needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    stamp = FOLDER / f"installed-{extra or 'base'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing streamgaze and its libraries in {FOLDER}. This takes a minute, once.", flush=True)
    try:
        _install(f".[{extra}]" if extra else ".")
    except KeyboardInterrupt:
        sys.exit("The installation was stopped. Run the same command again to finish it.")
    except OSError as error:
        sys.exit(f"Cannot install in {FOLDER} ({error.strerror}): copy the project to a folder of your own.")
    stamp.write_text(wanted)


def _install(requirement):
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check"]
    # An earlier try may have stopped with Python in place, but not pip.
    if not PYTHON.exists() or subprocess.run([*pip, "--version"], capture_output=True).returncode:
        try:
            venv.create(FOLDER, with_pip=True)
        except subprocess.CalledProcessError:
            sys.exit("This Python cannot make environments. On Debian or Ubuntu, install python3-venv.")
    if subprocess.call([*pip, "install", "--quiet", "--editable", requirement], cwd=ROOT):
        sys.exit("The installation failed: see pip's message above, and check the network connection.")


def run_python(*arguments, cwd=None):
    """Run the environment's Python, and exit as it does."""
    process = subprocess.Popen([PYTHON, *arguments], cwd=cwd)
    while True:
        with suppress(KeyboardInterrupt):  # it got the Ctrl-C too, and is finishing its work
            sys.exit(process.wait())
