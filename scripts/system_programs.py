"""The programs that some tests need besides Python. Each has a pytest marker and a Debian package of its name."""

import os
import shutil
import subprocess

PROGRAMS = {
    "mosquitto": ["mosquitto"],
    "chromium": ["chromium", "chromium-browser", "google-chrome", "chrome"],
}
# Installers put Mosquitto in folders that are often not on a user's PATH.
_FOLDERS = ["/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin", r"C:\Program Files\mosquitto"]


def find(program):
    """Its path, or None."""
    path = os.pathsep.join([*os.get_exec_path(), *_FOLDERS])
    return next(
        filter(None, (shutil.which(name, path=path) for name in PROGRAMS.get(program, [program]))), None
    )


def missing():
    return [program for program in PROGRAMS if not find(program)]


def install_missing():
    """Use apt-get if that needs no password, and say which tests cannot run."""
    if (wanted := missing()) and (apt := _apt_get()):
        print(f"Installing {' and '.join(wanted)} with apt-get, for the tests.", flush=True)
        subprocess.call([*apt, "update"])
        for program in wanted:
            subprocess.call([*apt, "install", "--yes", "--no-install-recommends", program])
    for program in missing():
        print(f"{program} is not installed, so the tests marked '{program}' cannot run.", flush=True)


def _apt_get():
    command = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if not shutil.which("apt-get"):
        return None
    if os.geteuid() == 0:
        return command
    if shutil.which("sudo") and subprocess.call(["sudo", "-n", "true"], stderr=subprocess.DEVNULL) == 0:
        return ["sudo", "-n", *command]
    return None
