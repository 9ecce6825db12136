"""A real Mosquitto on a spare loopback port. Tests that use it carry the marker `mosquitto`."""

import getpass
import socket
import subprocess
import time

from system_programs import find


class Broker:
    """`with Broker(tmp_path) as broker:` gives `broker.address("lab")`, `kill()` and `start()`."""

    def __init__(self, folder, users=None, certificate=None):
        """`users` maps names to passwords. `certificate` is a PEM file with the key, and turns TLS on."""
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            self.port = spare.getsockname()[1]
        self._scheme = "mqtts" if certificate else "mqtt"
        self._config, self._log = (folder / f"mosquitto-{self.port}.{kind}" for kind in ("conf", "log"))
        # Started by root, it would become another user, who cannot read the test's folder.
        lines = [f"user {getpass.getuser()}", "set_tcp_nodelay true", f"listener {self.port} 127.0.0.1"]
        lines.append(f"allow_anonymous {'false' if users else 'true'}")
        if users:
            passwords = folder / f"passwords-{self.port}"
            passwords.touch(0o600)
            for user, password in users.items():
                subprocess.run([find("mosquitto_passwd"), "-b", passwords, user, password], check=True)
            lines.append(f"password_file {passwords}")
        if certificate:
            lines += [f"certfile {certificate}", f"keyfile {certificate}"]
        self._config.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def address(self, prefix="lab", login=""):
        return f"{self._scheme}://{login}{'@' if login else ''}127.0.0.1:{self.port}/{prefix}"

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen([find("mosquitto"), "-c", self._config], stdout=log, stderr=log)
        deadline = time.monotonic() + 30
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        self.kill()
        raise AssertionError(f"Mosquitto did not start:\n{self._log.read_text()}")

    def kill(self):
        """Without warning, so that what it holds is lost."""
        self.process.kill()
        self.process.wait()
