# Installs what the checks need beyond npm's packages, and exports where it is. Sourced by .ci/run.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/memlane

debian=(xvfb xauth libgtk-3-0 chromium fonts-dejavu-core binutils g++ make python3-pip xz-utils)
if ! dpkg -s "${debian[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${debian[@]}" >/dev/null
fi

# conda_environment NAME PACKAGE...
conda_environment() {
  local folder=$cache/$1
  shift
  [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && return
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" -c conda-forge "$@" >/dev/null
  echo "$*" >"$folder/packages"
}

conda_environment linters ruff mypy clang-format=22
linters=$cache/linters/bin

# The frame walker is tested on every CPython that it supports, and the operator hooks on a real PyTorch.
for version in 3.10 3.11 3.13 3.14; do conda_environment "python$version" "python=$version"; done
conda_environment python3.12 python=3.12 'pytorch=2.10.0=cpu_generic*' numpy
MEMLANE_TEST_PYTHONS=$(printf '%s\n' "$cache"/python3.*/bin/python | paste -sd:)
export MEMLANE_TEST_PYTHONS

# The runner starts with the GPU host's own Python, which may be older.
conda_environment oldest-python python=3.8
export MEMLANE_TEST_OLDEST_PYTHON=$cache/oldest-python/bin/python

# wheels NAME UNUSED_FILES PACKAGE...: PyPI's own wheels, without their dependencies.
wheels() {
  local folder=$cache/$1 unused=$2
  shift 2
  [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && return
  rm -rf "$folder"
  "$cache/python3.11/bin/python" -m pip install -q --no-deps --no-compile --no-cache-dir --root-user-action=ignore \
    --target "$folder" "$@"
  find "$folder" -type f -regex "$unused" -delete
  echo "$*" >"$folder/packages"
}

# The lists of driver and NCCL calls are held against the newest headers.
wheels newest-headers '.*/lib/.*' nvidia-cuda-runtime==13.5.76 nvidia-cuda-cupti==13.5.76 nvidia-nccl-cu13==2.32.7
export MEMLANE_TEST_NEWEST_HEADERS=$cache/newest-headers/nvidia

# The hooks run in the CUDA wheels of the oldest and newest PyTorch, over a mock of NVIDIA's libraries.
wheels torch-oldest '.*\(/torch/\(bin/protoc\|test/\).*\|linalg\.so\)' torch==2.6.0 typing_extensions
wheels torch-newest '.*\(/torch/\(bin/protoc\|test/\).*\|linalg\.so\)' torch==2.16.0 typing_extensions
export MEMLANE_TEST_TORCH_WHEELS=$cache/torch-oldest:$cache/torch-newest
export MEMLANE_TEST_TORCH_PYTHON=$cache/python3.11/bin/python

# The wheel's pytest plugin and notebook magic are typed against these, and tested with them.
conda_environment wheel-user python=3.12 pytest pytest-xdist ipykernel
export MEMLANE_TEST_WHEEL_PYTHON=$cache/wheel-user/bin/python

# Electron's own download is out of reach on closed networks.
if [[ -z ${ELECTRON_OVERRIDE_DIST_PATH:-} && -f ../shared/bin/electron-dist ]]; then
  ELECTRON_OVERRIDE_DIST_PATH=$(bash ../shared/bin/electron-dist)
  export ELECTRON_OVERRIDE_DIST_PATH
fi
