"""Makes a Cargo project's CubeCL show its slices to Memlane. Run it in the project's folder.

It patches copies of CubeCL's crates under target/memlane/, and prints the option that builds with them.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATCHED_CRATES = ("cubecl-common", "cubecl-runtime", "cubecl-cuda")
DEPENDENCY = '\n[dependencies.memlane-cubecl]\npath = "../memlane-cubecl"\n'


def run(command: list[str]) -> str:
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"annotate.py: {error}")


def patch_for(packages: list[dict[str, str]]) -> Path:
    """A patch adds lines by their numbers, so it fits only the very files that crates.io holds."""
    if {package["name"] for package in packages} != set(PATCHED_CRATES):
        sys.exit("annotate.py: this project does not use CubeCL's CUDA runtime")
    versions = " and ".join(sorted({package["version"] for package in packages}))
    patch = HERE / "patches" / f"{versions}.patch"
    if not patch.exists() or not all(str(package["source"]).startswith("registry+") for package in packages):
        known = ", ".join(sorted(file.stem for file in patch.parent.glob("*.patch")))
        sys.exit(
            f"annotate.py: only CubeCL {known} from crates.io can be annotated, and this project has another: "
            f"{versions}. Record it as it is: Memlane then checks its pages, but not the slices in them."
        )
    return patch


def main() -> None:
    if len(sys.argv) > 1:
        sys.exit(__doc__)
    project = json.loads(run(["cargo", "metadata", "--format-version=1", "--all-features"]))
    packages = [package for package in project["packages"] if package["name"] in PATCHED_CRATES]
    patch = patch_for(packages)

    copies = Path(project["target_directory"]) / "memlane"
    shutil.rmtree(copies, ignore_errors=True)
    shutil.copytree(HERE / "crate", copies / "memlane-cubecl")
    for package in packages:
        copy = shutil.copytree(Path(package["manifest_path"]).parent, copies / package["name"])
        with (copy / "Cargo.toml").open("a") as manifest:
            manifest.write(DEPENDENCY)
    run(["patch", "--strip=1", f"--directory={copies}", f"--input={patch}"])

    config = copies / "config.toml"
    paths = [f"{name}.path = {json.dumps(str(copies / name), ensure_ascii=False)}\n" for name in PATCHED_CRATES]
    config.write_text("".join(["[patch.crates-io]\n", *paths]), encoding="utf-8")
    print(f"Build with: cargo build --config {config}")


if __name__ == "__main__":
    main()
