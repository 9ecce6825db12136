import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_an_installed_wheel_runs_demo_and_analyze_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build"))
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree(source)

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "import streamgaze.devices as d; print(d.__file__)").startswith(str(site))
    shipped = {path.relative_to(site / "streamgaze") for path in (site / "streamgaze").rglob("*")}
    for folder, place in (("streamgaze", "."), ("devices", "devices"), ("replay_data", "replay_data")):
        for path in (ROOT / folder).rglob("*.*"):
            assert "__pycache__" in path.parts or place / path.relative_to(ROOT / folder) in shipped

    assert "All sources have ended" in python("-m", "streamgaze", "demo", "--speed", "max", "--port", "0")
    demo = site / "streamgaze" / "replay_data"
    summary = python(
        "-m", "streamgaze", "analyze", demo / "audience", "--config", demo / "demo.toml", "--out", "out"
    )
    assert summary.startswith("26 viewers")
    assert (tmp_path / "out" / "frames.csv").read_text().count("\n") > 500
