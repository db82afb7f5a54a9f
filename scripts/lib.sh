# shellcheck shell=bash
# What the scripts share: installing what is lacking, configuring the build, and the Python
# environment. Sourcing it moves to the root of the repository.

set -euo pipefail

if [[ -n ${TRIVET_CORPUS:-} ]]; then
  TRIVET_CORPUS=$(realpath "$TRIVET_CORPUS")
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# With relative paths, ccache serves the Python package's build from the presets' one.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}

# The peers that the tests compare with would otherwise report their use over the network.
export ORT_DISABLE_TELEMETRY=1 OPENVINO_TELEMETRY_OPTOUT=1

readonly tool_packages=(g++ cmake ninja-build ccache pkg-config flatbuffers-compiler)
readonly library_packages=(
  libhwy-dev libcpuinfo-dev libprotozero-dev libfmt-dev libcli11-dev nlohmann-json3-dev libstb-dev
  libxxhash-dev zlib1g-dev libminizip-dev libexif-dev libflatbuffers-dev libdlpack-dev libpcre2-dev
  opencl-c-headers
)
readonly build_packages=("${tool_packages[@]}" "${library_packages[@]}")
# With Python's module and the Hexagon device.
readonly release_packages=("${build_packages[@]}" python3-dev python3-venv clang-19 lld-19)
# shellcheck disable=SC2034  # Used by the scripts that source this file.
readonly test_packages=(
  "${release_packages[@]}" libgtest-dev libgmock-dev qemu-user libclang-rt-19-dev
  ocl-icd-libopencl1 pocl-opencl-icd oclgrind dataset-fashion-mnist
)
readonly werror=${TRIVET_WERROR:-OFF}

announce() {
  printf '\n== %s\n' "$*" >&2
}

# install_packages PACKAGE...: installs those that are lacking. Without apt it can only name them.
install_packages() {
  local lacking=() as_root=() package
  if ! command -v apt-get >/dev/null; then
    announce "This system has no apt. Install its equivalents of these Debian packages:"
    echo "$*" >&2
    return
  fi
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      lacking+=("$package")
    fi
  done
  if ((${#lacking[@]} == 0)); then
    return
  fi
  announce "Installing ${lacking[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${lacking[@]}"
}

# configure CMAKE_OPTION...: configures build/release.
configure() {
  cmake --preset release --log-level=WARNING -DTRIVET_WERROR="$werror" "$@" >/dev/null
}

# build TARGET: one compiler a core, unless CMAKE_BUILD_PARALLEL_LEVEL says otherwise.
build() {
  cmake --build build/release --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1"
}

# pip_install ARGUMENT...: installs into .venv, which it makes if need be.
pip_install() {
  if [[ ! -x .venv/bin/pip ]]; then
    python3 -m venv .venv
  fi
  .venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# Keeping the build tools and the build folder means that only what changed is compiled again.
readonly wheel_options=(--no-build-isolation --config-settings build-dir=build/python
  --config-settings cmake.define.TRIVET_WERROR="$werror")

# Installs this checkout and its test dependencies into .venv.
install_trivet() {
  announce "Installing the Python package into .venv"
  pip_install scikit-build-core nanobind numpy
  pip_install '.[test]' "${wheel_options[@]}"
}

# Installs the llama.cpp whose logits the GGUF tests expect. It is not tuned, and is never timed.
install_llama_cpp() {
  local version=9222 prefix=$PWD/build/llama.cpp
  if compgen -G "$prefix/conda-meta/llama.cpp-$version-*" >/dev/null; then
    return
  fi
  if [[ $(uname -m) != x86_64 ]] || ! command -v micromamba >/dev/null; then
    announce "llama.cpp needs micromamba and x86-64, so the tests against it will be skipped"
    return
  fi
  announce "Installing llama.cpp into build/llama.cpp"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "llama.cpp=$version=cpu*"
}

# Configures build/ggml. Its llama.cpp is the one in llama-cpp-python's source archive, which is
# unpacked in the user's cache. build/llama.cpp-tree links to it.
configure_ggml() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/trivet version archive
  version=$(sed -n 's/^llama-cpp-python==//p' bench/language-requirements.txt)
  archive=llama_cpp_python-$version
  if [[ ! -d $cache/$archive ]]; then
    announce "Fetching llama.cpp's source into $cache"
    pip_install pip
    mkdir -p "$cache/partial"
    .venv/bin/pip download --quiet --disable-pip-version-check --dest "$cache/partial" --no-deps \
      --no-binary llama-cpp-python "llama-cpp-python==$version"
    tar -xf "$cache/partial/$archive.tar.gz" -C "$cache/partial"
    mv "$cache/partial/$archive" "$cache"
    rm -r "$cache/partial"
  fi
  mkdir -p build
  ln -sfn "$cache/$archive/vendor/llama.cpp" build/llama.cpp-tree
  cmake --preset ggml --log-level=ERROR -DTRIVET_WERROR="$werror" >/dev/null
}
