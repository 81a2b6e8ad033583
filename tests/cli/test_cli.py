"""The `clwrap` command, run as a user runs it."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest
from helpers import is_rusticl, skip_on_rusticl

import clwrap as cl
from clwrap._cli.array_cases import FAMILIES
from clwrap._driver.loader import find_cpu_extra

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's ICD loader")

SELF_TESTS = [
    "memory",
    "queues",
    "profiling",
    "scalar arguments",
    "vector arguments",
    "images",
    "user-event callbacks",
    "native kernels",
]


def clwrap(*arguments, status=0, **variables):
    """Run the command. A variable that is None is unset; a status of None allows any."""
    environment = {**os.environ, **variables}
    result = subprocess.run(
        [sys.executable, "-m", "clwrap", *map(str, arguments)],
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert "Traceback" not in result.stdout + result.stderr
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def test_the_installed_script_works():
    script = shutil.which("clwrap", path=sysconfig.get_path("scripts"))
    if script is None:
        pytest.skip("clwrap is on the path, but not installed")
    output = subprocess.check_output([script, "--version"], text=True, timeout=60)
    assert output == f"clwrap {cl.__version__}\n"


@pytest.mark.parametrize("arguments", [[], ["frobnicate"], ["check", "--timeout", "nan"]])
def test_a_mistaken_call_prints_the_usage(arguments):
    assert clwrap(*arguments, status=2).stderr.startswith("usage: clwrap")


@pytest.mark.parametrize("command", ["info", "check"])
def test_no_device_is_an_error_that_points_to_doctor(command, tmp_path):
    result = clwrap(command, status=1, CLWRAP_LIBRARY=tmp_path / "absent.so")
    assert "no OpenCL device was found" in result.stderr
    assert "clwrap doctor" in result.stderr


@linux_only
def test_a_reader_that_has_gone_causes_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "clwrap", "cache"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


# info


@pytest.fixture(scope="module")
def info():
    return json.loads(clwrap("info", "--json").stdout)


def described(info, query):
    platform, device = map(int, query.split(":"))
    return info["platforms"][platform], info["platforms"][platform]["devices"][device]


def test_info_lists_each_device_and_the_default():
    output = clwrap("info").stdout
    listed = re.findall(r"Device (\d+:\d+): (.*)", output)
    assert [(cl.select_device(query), name) for query, name in listed] == [
        (device, device.name) for device in cl.devices()
    ]
    assert output.endswith(f", {cl.select_device().name}\n")


def test_json_has_the_properties_in_plain_types(info, device, device_query):
    platform, entry = described(info, device_query)
    assert (platform["name"], entry["name"]) == (device.platform.name, device.name)
    assert entry["query"] == device_query
    assert entry["type"] == [member.name for member in device.type]
    assert entry["extensions"] == list(device.extensions)
    assert entry["numeric_version"] == "{}.{}.{}".format(*device.numeric_version)
    assert entry["local_mem_type"] == device.local_mem_type.name
    try:
        assert entry["uuid"] == device.uuid.hex()
    except cl.UnsupportedError:
        assert entry["uuid"] is None


def clinfo_devices(library):
    """The raw answers for each device that clinfo sees, through the loader or in one driver."""
    variables = {"OCL_ICD_VENDORS": library} if library else {}
    output = subprocess.check_output(
        ["clinfo", "--raw"], env={**os.environ, **variables}, text=True, timeout=60
    )
    devices = {}
    for place, name, value in re.findall(r"^\[(\S+/\d+)\] +CL_(\w+) *(.*)", output, re.M):
        devices.setdefault(place, {}).setdefault(name.lower().removeprefix("device_"), value)
    return list(devices.values())


def in_clinfos_words(value):
    if isinstance(value, bool):
        return [f"CL_{value}".upper()]
    return " ".join(map(str, value if isinstance(value, list) else [value])).split()


def test_info_agrees_with_clinfo(info, device, device_query):
    if shutil.which("clinfo") is None:
        pytest.skip("clinfo is not installed")
    answers = [
        each
        for library in (os.environ.get("CLWRAP_LIBRARY"), find_cpu_extra())
        for each in clinfo_devices(library)
        if (each["name"].strip(), each["version"].strip()) == (device.name, device.version)
    ]
    if not answers:
        pytest.skip("clinfo does not see this device")
    ours, theirs = described(info, device_query)[1], answers[0]
    varying = {"max_clock_frequency", "global_mem_size"}  # from one process to the next
    spelled_alike = {"vendor", "profile", "driver_version", "extensions", "max_work_item_sizes"}
    compared = 0
    for name in ours.keys() & theirs.keys() - varying:
        value = ours[name]
        if isinstance(value, int) and not isinstance(value, bool):
            assert value == int(theirs[name], 0), name
        elif isinstance(value, bool) or name in spelled_alike:
            assert in_clinfos_words(value) == theirs[name].split(), name
        elif name in ("single_fp_config", "svm_capabilities"):
            assert value == re.findall(r"CL_(?:FP|DEVICE_SVM)_(\w+)", theirs[name]), name
        else:
            continue
        compared += 1
    assert compared >= 50


# doctor

NO_PLATFORMS = """
static int list(unsigned capacity, void *platforms, unsigned *count) { *count = 0; return -1001; }
void *clGetExtensionFunctionAddress(const char *name) { return list; }
"""
ON_LOAD = "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) void f(void)"


def compile_library(path, source, *flags):
    if shutil.which("cc") is None:
        pytest.skip("a C compiler is not installed")
    command = ["cc", "-shared", "-fPIC", "-o", path, "-x", "c", "-", *flags]
    subprocess.run(command, input=source, text=True, check=True, timeout=60)
    return path


def doctor(vendors, *arguments, status=1, **variables):
    """The report with these registrations alone, a finding and its fix to a line."""
    unset = dict.fromkeys(["CLWRAP_LIBRARY", "CLWRAP_DEVICE", "OCL_ICD_FILENAMES"])
    variables = {**unset, "OCL_ICD_VENDORS": vendors, **variables}
    output = clwrap("doctor", *arguments, status=status, **variables).stdout
    return re.sub(r"\n +fix:", " fix:", output)


def finding(report, subject):
    (line,) = [line for line in report.splitlines() if subject in line]
    return " ".join(line.split())


def test_doctor_lists_the_devices_that_work():
    result = clwrap("doctor", status=None)
    assert result.returncode == ("  problem " in result.stdout)
    listed = re.findall(r"^  ok +(\d+:\d+) ", result.stdout, re.M)
    assert [cl.select_device(query) for query in listed] == cl.devices()


@linux_only
@pytest.mark.slow
def test_doctor_explains_each_broken_registration(tmp_path):
    needed = compile_library(tmp_path / "libneeded.so", "int needed;")
    needy = compile_library(
        tmp_path / "needy.so", "int x;", "-Wl,--no-as-needed", f"-L{tmp_path}", "-lneeded"
    )
    needed.unlink()
    (tmp_path / "text.so").write_text("not a library\n" * 10)
    idle = compile_library(tmp_path / "idle.so", NO_PLATFORMS)
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    cases = {
        "absent.icd": ("/no/such/driver.so\n", "problem .* which does not exist fix: reinstall"),
        "needy.icd": (needy, "problem .* needs libneeded.so, and that is missing"),
        "text.icd": (tmp_path / "text.so", "problem .* cannot be opened: .*invalid ELF header"),
        "other.icd": (compile_library(tmp_path / "o.so", "int x;"), "not an OpenCL library"),
        "idle.icd": (idle, "loads but finds no device"),
        "empty.icd": ("\n", "problem .* nothing on its first line"),
        "windows.icd": (f"{idle}\r\n", r"problem .* stray spaces or line ends"),
        "misnamed.txt": (idle, "note .* does not end in .icd"),
    }
    for name, (content, _) in cases.items():
        (vendors / name).write_bytes(str(content).encode())
    (vendors / "dangling.icd").symlink_to(tmp_path / "gone")
    report = doctor(vendors)
    for name, (_, expected) in cases.items():
        assert re.search(expected, finding(report, name))
    assert "cannot be read" in finding(report, "dangling.icd")


@linux_only
@pytest.mark.slow
def test_doctor_names_the_driver_that_crashes(tmp_path):
    library = compile_library(tmp_path / "crash.so", ON_LOAD + "{ abort(); }")
    (tmp_path / "crash.icd").write_text(f"{library}\n")
    assert "which crashed with SIGABRT" in finding(doctor(tmp_path), "crash.icd")
    result = clwrap("check", status=1, CLWRAP_LIBRARY=library)
    assert "loading the drivers crashed with SIGABRT" in result.stderr


@linux_only
@pytest.mark.slow
def test_doctor_outlasts_a_driver_that_hangs(tmp_path):
    library = compile_library(tmp_path / "hang.so", ON_LOAD + "{ sleep(100); }")
    report = doctor(library, "--timeout", 0.5)
    assert "which did not end within 0.5 s" in finding(report, "OCL_ICD_VENDORS names")


@linux_only
@pytest.mark.slow
def test_doctor_finds_an_unregistered_nvidia_driver(tmp_path):
    library = compile_library(tmp_path / "libnvidia-opencl.so.1", NO_PLATFORMS)
    vendors = tmp_path / "my vendors"
    vendors.mkdir()
    line = finding(doctor(vendors, LD_LIBRARY_PATH=tmp_path), str(library))
    if line.startswith("note OCL_ICD_VENDORS hides"):
        pytest.skip("this system has registered a real one")
    assert line.startswith("problem the NVIDIA driver is installed")
    assert f"echo {library} > '{vendors}/nvidia.icd'" in line

    (vendors / "nvidia.icd").write_text(f"{library}\n")
    report = doctor(vendors, status=None, LD_LIBRARY_PATH=tmp_path)
    assert "NVIDIA driver is installed" not in report


@linux_only
@pytest.mark.slow
def test_doctor_notices_a_working_driver_that_the_loader_omits(tmp_path):
    registered = Path("/etc/OpenCL/vendors/pocl.icd")
    if not registered.exists():
        pytest.skip("PoCL is not installed")
    shutil.copy(registered, tmp_path)
    compile_library(tmp_path / "libOpenCL.so.1", NO_PLATFORMS)
    line = finding(doctor(tmp_path, LD_LIBRARY_PATH=tmp_path), "pocl.icd")
    assert "which works, but the ICD loader does not list it" in line


@linux_only
@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [("pocl", "POCL_CACHE_DIR", "/dev/null/cache"), ("rusticl", "RUSTICL_ENABLE", None)],
)
@pytest.mark.slow
def test_a_driver_without_devices_is_explained(tmp_path, name, variable, value):
    registered = Path(f"/etc/OpenCL/vendors/{name}.icd")
    if not registered.exists():
        pytest.skip(f"{name} is not installed")
    shutil.copy(registered, tmp_path)
    assert variable in finding(doctor(tmp_path, status=None, **{variable: value}), f"{name}.icd")
    alone = {"OCL_ICD_VENDORS": tmp_path, "CLWRAP_LIBRARY": None, variable: value}
    assert variable in clwrap("check", "--device", name, status=1, **alone).stderr


@linux_only
@pytest.mark.slow
def test_doctor_notices_that_there_is_no_loader(tmp_path):
    for name in ("libOpenCL.so.1", "libOpenCL.so"):
        (tmp_path / name).touch()  # found first, and cannot be opened
    report = doctor(tmp_path, status=None, LD_LIBRARY_PATH=tmp_path)
    assert "ocl-icd-libopencl1" in finding(report, "there is no ICD loader")


@linux_only
@pytest.mark.slow
def test_doctor_checks_the_environment(tmp_path):
    report = doctor(tmp_path / "absent")
    assert "fix: unset OCL_ICD_VENDORS" in finding(report, "is not a folder")
    report = doctor(tmp_path, CLWRAP_LIBRARY=tmp_path / "absent.so")
    assert finding(report, "absent.so").startswith("problem CLWRAP_LIBRARY")
    assert finding(report, "there is no device").startswith("problem")
    report = clwrap("doctor", status=1, CLWRAP_DEVICE="abacus").stdout
    assert "CLWRAP_DEVICE=abacus matches no available device" in report


# check


def verdicts(output):
    return dict(re.findall(r"^  (\S.*?)  +(\S.*)", output.partition("\nTests\n")[2], re.M))


def test_check_passes(device, device_query):
    output = clwrap("check", "--quick", "--device", device_query).stdout
    assert output.startswith(f"clwrap {cl.__version__} with")
    assert f"\nDevice {device_query}: {device.name}" in output
    assert f"  {device.driver_version}\n" in output
    found = {name: verdict.split(":")[0] for name, verdict in verdicts(output).items()}
    images = "ok" if device.image_support else "skipped"
    profiling = "skipped" if is_rusticl(device, 22) else "ok"
    assert found == {**dict.fromkeys(SELF_TESTS, "ok"), "images": images, "profiling": profiling}


def check_with_fault(tmp_path, fault, *arguments):
    """Run `check` with a fault planted in every Python process that it starts."""
    prelude = "import os, time, clwrap as cl\n"
    (tmp_path / "sitecustomize.py").write_text(prelude + textwrap.dedent(fault))
    path = os.pathsep.join([str(tmp_path), *sys.path])
    return clwrap("check", *arguments, status=1, PYTHONPATH=path).stdout


@pytest.mark.slow
def test_check_reports_wrong_values_and_crashes_on_every_device(tmp_path):
    fault = """
        fill = cl.Buffer.fill
        cl.Buffer.fill = lambda self, queue, value: fill(self, queue, value + 1)
        cl.Program = lambda *arguments: os._exit(3)
    """
    output = check_with_fault(tmp_path, fault, "--quick")
    _, *reports, conclusion = output.split("\n\n")
    assert len(reports) == len(cl.devices())
    assert conclusion == f"0 of {len(reports)} device(s) passed.\n"
    for found in map(verdicts, reports):
        assert found["memory"].endswith("4096 of 4096 values are wrong; number 0 is 8 instead of 7")
        assert found["queues"] == "ok"
        assert found["scalar arguments"].startswith("FAILED: ended the process with status 3")
        assert found["native kernels"] == "not run"


@pytest.mark.slow
def test_check_outlasts_a_device_that_hangs(tmp_path):
    fault = "cl.Buffer.read = lambda *arguments: time.sleep(100)"
    output = check_with_fault(tmp_path, fault, "--quick", "--device", "", "--timeout", 1)
    assert verdicts(output)["memory"].startswith("FAILED: did not end within 1 s")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_check_finds_that_the_arrays_agree_with_numpy(device_query):
    command = [sys.executable, "-m", "clwrap", "check", "--device", device_query]
    found = verdicts(subprocess.check_output(command, text=True))
    assert all(found[f"array {name}"].startswith("ok: ") for name in FAMILIES)


@pytest.mark.slow
def test_check_names_each_array_case_that_goes_wrong_and_goes_on(tmp_path):
    fault = """
        import numpy as np, clwrap.array as xp
        from clwrap._cli import array_cases, self_tests
        xp.sin = lambda x: x + np.nan
        xp.cos = lambda x: os.abort()
        xp.tan = lambda x: time.sleep(100)
        xp.sort = lambda x: x
        families = {
            "wrong": "np.sin(floats(3)); np.sort(floats(3)); np.sort(floats(3))[:1] == np.zeros(2)",
            "crash": "floats(3); np.cos(floats(3)); floats(4)",
            "hang": "np.tan(floats(3))",
            "last": "floats(3) + 1e-6 == floats(3)",
        }
        array_cases.FAMILIES.clear()
        for name, cases in families.items():
            array_cases.FAMILIES[name] = array_cases.Family(1e-5, cases.replace(";", "\\n"))
        self_tests.TESTS.clear()
    """
    output = check_with_fault(tmp_path, fault, "--device", "", "--timeout", 8)
    assert verdicts(output) == {
        "array wrong": "FAILED: 0 of 3 cases passed",
        "array crash": "FAILED: 1 of 3 cases passed, 1 not run",
        "array hang": "FAILED: 0 of 1 cases passed",
        "array last": "ok: 1 of 1 cases passed",
    }
    details = dict(re.findall(r"^    (\S.*)\n      (.*)", output, re.M))
    assert "3 of 3 values are wrong; number 0 is nan" in details["np.sin(floats(3))"]
    assert "values are wrong" in details["np.sort(floats(3))"]
    assert "the shape is (1,) instead of (2,)" in details.values()
    assert details["np.cos(floats(3))"].startswith(("crashed with", "ended the process"))
    assert details["np.tan(floats(3))"].startswith("did not end within 8 s")


def test_check_refuses_an_unknown_device():
    assert "no device matches 'abacus'." in clwrap("check", "-d", "abacus", status=1).stderr


# build and cache


def test_build_prints_signatures_and_warnings(tmp_path, device, device_query):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "real.h").write_text("typedef float real;\n")
    source = tmp_path / "my kernels.cl"
    source.write_text(
        textwrap.dedent("""\
            #include "real.h"
            #warning mind the gap
            __attribute__((reqd_work_group_size(WIDTH, 1, 1)))
            kernel void scale(real a, global const float *x, local int *scratch) {}
            kernel void nothing(void) {}
        """)
    )
    flags = [
        "-d",
        device_query,
        "-I",
        tmp_path / "include",
        "-DWIDTH=4",
        "--options=-cl-mad-enable",
    ]
    result = clwrap("build", source, *flags)
    assert f"2 kernel(s) for {device.name}" in result.stdout
    assert "kernel void nothing()" in result.stdout
    assert "scale(real a, global const float *x, local int *scratch)" in result.stdout
    assert "exactly 4 x 1 x 1" in result.stdout
    skip_on_rusticl(device, "keeps no log of a build that succeeds")
    assert re.search(r"my kernels.cl:2:\d+: warning: .*mind the gap", result.stderr)


def test_build_shows_the_line_at_fault(tmp_path, device_query):
    source = tmp_path / "bad.cl"
    source.write_text("kernel void k(global int *x) {\n    x[0] = missing;\n}\n")
    result = clwrap("build", source, status=1, CLWRAP_DEVICE=device_query)
    assert "bad.cl:2:12: error:" in result.stderr
    assert "x[0] = missing;" in result.stderr


def test_build_explains_mistakes(tmp_path):
    assert "absent.cl" in clwrap("build", tmp_path / "absent.cl", status=2).stderr
    source = tmp_path / "empty.cl"
    source.touch()
    assert "not a macro name" in clwrap("build", source, "-D", "1=2", status=2).stderr


def test_cache_shows_and_clears_only_its_entries(tmp_path):
    source = tmp_path / "k.cl"
    source.write_text("typedef struct { int a; } S; kernel void k(global S *s) {}")
    variables = {"CLWRAP_CACHE_DIR": tmp_path, "CLWRAP_NO_CACHE": None}
    clwrap("build", source, **variables)
    count = len(list(tmp_path.glob("*.clwrap")))
    assert count > 0
    assert f"folder   {tmp_path}\nentries  {count}\n" in clwrap("cache", **variables).stdout
    cleared = clwrap("cache", "--clear", **variables).stdout
    assert cleared == f"removed  {count}\nfolder   {tmp_path}\nentries  0\nsize     0 bytes\n"
    assert list(tmp_path.iterdir()) == [source]
