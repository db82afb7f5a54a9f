"""Each package runs a model away from the checkout. `scripts/test-long packages` fills dist/."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

ROOT = Path(__file__).parents[2]
SYSROOT = ROOT / "build/arm64-sysroot"
RUNTIMES = re.compile(r"ld-linux|lib(c|m|gcc_s|stdc\+\+)\.so")
DEMO = Path("examples/demo")
ON_THE_DEMO = [DEMO / "fashion.onnx", DEMO / "t-shirt.raw"]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    shutil.copytree(ROOT / "examples", "examples")


def run(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(command, env=environment, text=True)


def built(pattern):
    [path] = (ROOT / "dist").glob(pattern)
    return path


def needs(binary):
    return re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "--dynamic", binary))


def binaries_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF\x02")]  # not the DSP's


def assert_near_the_peer(path):
    picture = np.fromfile(DEMO / "t-shirt.raw", np.float32).reshape(1, 1, 28, 28)
    session = onnxruntime.InferenceSession(DEMO / "fashion.onnx")
    np.testing.assert_allclose(np.load(path), session.run(None, {"picture": picture})[0], atol=1e-5)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_package_and_the_command(source):
    run(sys.executable, "-m", "venv", "an environment")
    programs = Path("an environment/bin").resolve()
    wanted = built("*.whl") if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(programs / "pip", "install", "--quiet", wanted)
    assert run(programs / "python", "examples/python/classify.py").startswith("T-shirt")
    run(programs / "trivet", "run", *ON_THE_DEMO, "-o", "y.npy")
    assert_near_the_peer("y.npy")
    script = "import trivet; print(*(each.name for each in trivet.devices() if each.usable))"
    assert run(programs / "python", "-c", script) == "cpu device hexagon opencl reference\n"
    assert run(programs / "trivet-device", "--version").startswith("trivet-device ")


def test_the_wheel_takes_only_the_runtimes_from_the_system():
    folder = Path("wheel").resolve()
    zipfile.ZipFile(built("*.whl")).extractall(folder)
    binaries = binaries_in(folder)
    assert len(binaries) > 2
    for binary in binaries:
        for name, place in re.findall(r"(\S+) => (.+?)(?: \(|$)", run("ldd", binary), re.M):
            assert RUNTIMES.match(name) or place.startswith(str(folder)), binary


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and moved to another."""
    first = tmp_path_factory.mktemp("install") / "first"
    run("cmake", "--install", ROOT / "build/release", "--strip", "--prefix", first)
    return first.rename(first.with_name("second"))


def test_a_cmake_project_finds_it(prefix):
    run("cmake", "-S", "examples", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    model, picture = ON_THE_DEMO
    assert run("build/compile_once", model, "m.trivet", picture) == "class 0\n"
    assert run("build/classify", "m.trivet", picture).startswith("class 0, ")
    assert run("build/running_mean").endswith("mean 5\n")
    printed = run("build/custom_operator", DEMO / "swish.onnx")
    x = np.arange(-2, 2)
    np.testing.assert_allclose(np.float32(printed.split()), 2 * x / (1 + np.exp(-x / 2)), 1e-5)


@pytest.mark.parametrize("package", ["trivet", "trivet-runtime"])
def test_a_c_program_builds_with_pkg_config(prefix, package):
    [folder] = prefix.rglob("pkgconfig")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=folder))
    run("cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", "examples/c/classify.c", *flags)
    for backend in ["cpu", "device"]:
        run(
            prefix / "bin/trivet",
            "compile",
            ON_THE_DEMO[0],
            "--backends",
            backend,
            "-o",
            "m.trivet",
        )
        printed = run("./a.out", "m.trivet", ON_THE_DEMO[1], LD_LIBRARY_PATH=folder.parent)
        assert printed.startswith("class 0, ")


def test_each_installed_header_compiles_by_itself(prefix):
    headers = sorted((prefix / "include").rglob("*.h"))
    assert len(headers) > 20
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", "-xc++", *headers)


def unpacked(architecture):
    run("dpkg-deb", "--extract", built(f"*_{architecture}.deb"), architecture)
    return Path(architecture)


def on_a_board():
    command = unpacked("arm64") / "usr/bin/trivet"
    return ["qemu-aarch64", "-L", SYSROOT, "-cpu", "cortex-a76", command]


@pytest.mark.parametrize("architecture", ["amd64", "arm64"])
def test_a_deb_depends_on_all_that_it_loads(architecture):
    depends = run("dpkg-deb", "--field", built(f"*_{architecture}.deb"), "Depends")
    packages = [each.split()[0] for each in depends.split(",")]
    given = {Path(path).name for path in run("dpkg", "--listfiles", *packages).split()}
    needed = {name for binary in binaries_in(unpacked(architecture)) for name in needs(binary)}
    assert len(needed) > 4
    assert {name for name in needed - given if not name.startswith("ld-linux")} == set()


@pytest.mark.parametrize("architecture", ["amd64", "arm64"])
def test_the_run_only_library_is_under_3_mb(architecture):
    [library] = unpacked(architecture).rglob("libtrivet_runtime.so")
    assert library.stat().st_size < 3_000_000


def test_a_file_for_avx512_runs_capped_and_on_a_board():
    here = unpacked("amd64") / "usr/bin/trivet"
    model, picture = ON_THE_DEMO
    run(here, "compile", model, "--target", "avx512", "-o", "m.trivet")
    run(here, "run", "m.trivet", picture, "-o", "capped.npy", TRIVET_ISA="avx2")
    assert_near_the_peer("capped.npy")
    run(*on_a_board(), "run", "m.trivet", picture, "-o", "board.npy")
    assert_near_the_peer("board.npy")


def test_a_file_made_for_a_board_starts_there_without_packing():
    model, picture = ON_THE_DEMO
    run(
        unpacked("amd64") / "usr/bin/trivet", "compile", model, "--target=neondot", "-o", "m.trivet"
    )
    command = [*on_a_board(), "run", "m.trivet", picture, "-o", "y.npy"]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT) == b""
    assert_near_the_peer("y.npy")


def test_a_board_is_the_laptops_device():
    *emulator, command = on_a_board()
    device = ",".join(map(str, [*emulator, command.with_name("trivet-device")]))
    here = unpacked("amd64") / "usr/bin/trivet"
    assert "neondot" in run(here, "devices", "--device-command", device)
    run(here, "run", *ON_THE_DEMO, "--backends=device", "--device-command", device, "-o", "y.npy")
    assert_near_the_peer("y.npy")


@pytest.mark.parametrize("name", ["libtrivet.so", "libtrivet_runtime.so"])
def test_a_library_exports_only_what_the_headers_declare(prefix, name):
    [library] = prefix.rglob(name)
    listing = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library)
    text = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"\w+", re.sub("//.*", "", text)))
    owners = re.findall(r"\btrivet(?:::\w+)+|^trivet_\w+", listing, re.M)
    assert len(owners) >= len(listing.splitlines()) > 100
    assert {owner for owner in owners if not set(owner.split("::")) <= declared} == set()


def test_the_libraries_have_every_c_function(prefix):
    header = (prefix / "include/trivet/trivet.h").read_text()
    functions = set(re.findall(r"\b(trivet_\w+)\(", re.sub("//.*", "", header)))

    def lacking(name):
        return functions - set(
            run("nm", "--dynamic", "--defined-only", *prefix.rglob(name)).split()
        )

    assert lacking("libtrivet.so") == set()
    importers = {"trivet_compile_file", "trivet_compile_memory", "trivet_tokenizer_load"}
    assert lacking("libtrivet_runtime.so") == importers
