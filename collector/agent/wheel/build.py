"""Packs a built agent into a wheel: `build.py AGENT_DIR OUT_DIR`. Needs pip, setuptools, wheel and readelf."""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
OLDEST_GLIBC_MINOR = 28


def platform_tag(library: Path) -> str:
    """Names the oldest glibc that can load the library, so that pip refuses the wheel on an older system."""
    needs = subprocess.run(["readelf", "-V", library], check=True, stdout=subprocess.PIPE, text=True).stdout
    minor = max(OLDEST_GLIBC_MINOR, *map(int, re.findall(r"GLIBC_2\.(\d+)", needs)))
    return f"manylinux_2_{minor}_{platform.machine()}"


def stage(agent: Path, source: Path) -> None:
    shutil.copytree(agent / "python", source, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(agent / "libmemlane.so", source / "memlane_run")
    for file in (HERE / "pyproject.toml", ROOT / "LICENSE"):
        shutil.copy(file, source)
    (source / "VERSION").write_text(json.loads((ROOT / "package.json").read_text())["version"])
    (source / "setup.cfg").write_text(f"[bdist_wheel]\nplat_name = {platform_tag(agent / 'libmemlane.so')}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    if not (options.agent / "libmemlane.so").is_file():
        parser.error(f"{options.agent} holds no libmemlane.so; build the agent first")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "memlane"
        stage(options.agent, source)
        offline = ["--no-build-isolation", "--no-deps", "--no-index", "--disable-pip-version-check"]
        subprocess.run([sys.executable, "-m", "pip", "wheel", *offline, "-w", options.out, source], check=True)


if __name__ == "__main__":
    main()
