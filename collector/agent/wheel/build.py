"""Packs a built agent, the rest of this checkout's dist/ and its Node into a wheel. Needs pip and binutils."""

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
SQLITE = "node_modules/better-sqlite3"
ARCHITECTURE = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
ADDON = f"{SQLITE}/prebuilds/linux-{ARCHITECTURE}.node"
OLDEST_GLIBC_MINOR = 28
# For each manylinux_2_N, the newest GLIBCXX_3.4.M that all of its distributions have.
LIBSTDCXX_OF_MANYLINUX = {28: 24, 31: 28, 34: 29, 35: 30, 39: 33}
DESKTOP_ONLY = ("electron-main.js", "trace-service.js", "preload.cjs", "electron.txt")
# NVIDIA's library is not ours to hand on.
LEFT_OUT = ("__pycache__", "libsanitizer-public.so")


def platform_tag(binaries: list[Path]) -> str:
    """Names the oldest system that can load them all, so that pip refuses the wheel on an older one."""
    needs = subprocess.run(["readelf", "-V", *binaries], check=True, stdout=subprocess.PIPE, text=True).stdout
    glibc = max(OLDEST_GLIBC_MINOR, *map(int, re.findall(r"GLIBC_2\.(\d+)", needs)))
    libstdcxx = max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs)), default=0)
    with_libstdcxx = min(minor for minor, newest in LIBSTDCXX_OF_MANYLINUX.items() if newest >= libstdcxx)
    return f"manylinux_2_{max(glibc, with_libstdcxx)}_{platform.machine()}"


def node_distribution(scratch: Path) -> Path:
    """Node's licence and headers. The npm package `node` takes its program from this one, which npm later prunes."""
    name = f"node-linux-{ARCHITECTURE}"
    if (installed := ROOT / "node_modules/node/node_modules" / name).is_dir():
        return installed
    version = json.loads((ROOT / "node_modules/node/package.json").read_text())["version"]
    pack = ["npm", "pack", "--prefer-offline", "--loglevel=error", f"{name}@{version}"]
    subprocess.run(pack, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["tar", "-xzf", f"{name}-{version}.tgz", "--exclude=bin"], cwd=scratch, check=True)
    return scratch / "package"


def compile_addon(node: Path) -> Path:
    subprocess.run(["make", "-s", "-j2", "-C", HERE, f"NODE_HEADERS={node}/include/node"], check=True)
    return ROOT / "build/wheel/better_sqlite3.node"


def copy_tree(source: Path, target: Path, *left_out: str) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*LEFT_OUT, *left_out), dirs_exist_ok=True)


def stage_app(agent: Path, addon: Path, app: Path) -> list[Path]:
    """Lays the app out as its npm package is, with Node beside it. Returns its native files."""
    copy_tree(ROOT / "dist", app / "dist", "agent", "memlane-*.whl", *DESKTOP_ONLY)
    copy_tree(agent, app / "dist/agent")
    (app / "package.json").write_text('{"type": "module"}\n')
    copy_tree(ROOT / SQLITE / "lib", app / SQLITE / "lib")
    shutil.copy(ROOT / SQLITE / "package.json", app / SQLITE)
    (app / ADDON).parent.mkdir()
    shutil.copy(addon, app / ADDON)
    subprocess.run(["strip", "-o", app / "node", ROOT / "node_modules/node/bin/node"], check=True)
    return [app / "node", app / ADDON, app / "dist/agent/libmemlane.so"]


def stage_licences(node: Path, source: Path) -> None:
    shutil.copy(ROOT / "LICENSE", source)
    shutil.copy(node / "LICENSE", source / "LICENSE.node")
    shutil.copy(ROOT / SQLITE / "LICENSE", source / "LICENSE.better-sqlite3")
    for notices in (source / "memlane_app/dist/licences").iterdir():
        shutil.copy(notices, source / f"LICENSE.bundled-{notices.stem}")


def stage(agent: Path, addon: Path, node: Path, source: Path) -> None:
    copy_tree(agent / "python", source)
    for package in HERE.glob("memlane_*"):
        copy_tree(package, source / package.name)
    shutil.copy(HERE / "memlane_app/__main__.py", source / "memlane")
    binaries = stage_app(agent, addon, source / "memlane_app")
    stage_licences(node, source)
    for file in (HERE / "pyproject.toml", ROOT / "README.md"):
        shutil.copy(file, source)
    (source / "VERSION").write_text(json.loads((ROOT / "package.json").read_text())["version"])
    (source / "setup.cfg").write_text(f"[bdist_wheel]\nplat_name = {platform_tag(binaries)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--compile-addon", action="store_true", help="build better-sqlite3 for old systems")
    options = parser.parse_args()
    for built in (options.agent / "libmemlane.so", ROOT / "dist/cli.js"):
        if not built.is_file():
            parser.error(f"{built} is missing; `npm run build` makes it, or says why it cannot")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "memlane"
        node = node_distribution(Path(scratch))
        stage(options.agent, compile_addon(node) if options.compile_addon else ROOT / ADDON, node, source)
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--disable-pip-version-check"]
        sys.exit(subprocess.run([*pip, "-w", options.out, source]).returncode)


if __name__ == "__main__":
    main()
