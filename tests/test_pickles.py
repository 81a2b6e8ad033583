"""What any release has pickled still loads, and new pickles name no private module."""

import importlib
import inspect
import pickle
import pickletools
import re
import typing
from pathlib import Path

import numpy as np
import pytest
from helpers import kernel

import clwrap as cl
import clwrap.array as xp

FIRST_RELEASE = Path(__file__).with_name("data") / "values_v1.pickle"
VALUES = [
    cl.Profile(1, 2, 3, 4),
    cl.Version(3, 0, 1),
    cl.NameVersion("cl_khr_fp64", cl.Version(1, 0)),
    cl.ImageFormat("rgba", "float"),
    cl.WorkGroupInfo(256, 32, (8, 8, 1), 0, 16),
    cl.SubGroupInfo(32, 2, 8),
    cl.DeviceType.GPU,
]
DECLARATION = "global const float *x"


def test_a_device_pickled_by_the_first_release_loads(device):
    names = "".join(f"V{name}\n" for name in (device.platform.name, device.name))
    stored = f"cclwrap._device\n_find_device\n({names}I0\ntR.".encode("raw-unicode-escape")
    assert pickle.loads(stored).name == device.name


@pytest.mark.parametrize(
    "path",
    ["_context.Context", "_event.wait", "_kernel.native.NativeKernel", "_selection.select_device"],
)
def test_classes_and_functions_pickled_by_the_first_release_load(path):
    module, name = path.rsplit(".", 1)
    assert pickle.loads(f"cclwrap.{module}\n{name}\n.".encode()) is getattr(cl, name)


def test_values_pickled_by_the_first_release_load(run_python):
    # In a new process, where nothing has imported clwrap before pickle does.
    loaded = run_python(f"""
        import pickle
        *values, local, parameter = pickle.load(open({str(FIRST_RELEASE)!r}, "rb"))
        print(values, local, parameter, parameter.dtype, sep="\\n")
    """)
    expected = [VALUES, cl.LocalMemory(4, np.float32), DECLARATION, "float32"]
    assert loaded.stdout.splitlines() == list(map(str, expected))


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_new_pickles_name_only_public_modules(context, device, protocol):
    (parameter,) = kernel(context, f"kernel void k({DECLARATION}) {{}}").parameters
    values = [*VALUES, device, parameter]
    stored = pickle.dumps([*values, cl.LocalMemory(4, np.float32)], protocol)
    assert not [text for _, text, _ in pickletools.genops(stored) if "clwrap._" in str(text)]
    *loaded, local = pickle.loads(stored)
    assert loaded == values and local.shape == (4,)
    assert list(map(type, loaded)) == list(map(type, values))


def test_a_parameter_is_read_only_and_has_type_hints(kernels):
    with pytest.raises(AttributeError):
        kernels["add"].parameters[0].name = "other"
    assert typing.get_type_hints(cl.Parameter)["address_space"] is cl.AddressSpace


def public_definitions():
    """Ufuncs are objects, and have no definition of their own."""
    of_arrays = [getattr(xp, name) for name in xp.__all__ if inspect.ismodule(getattr(xp, name))]
    others = map(importlib.import_module, ["clwrap.gl", "clwrap.interop"])
    for module in (cl, xp, xp.lib.stride_tricks, *of_arrays, *others):
        for value in [getattr(module, name) for name in module.__all__]:
            is_definition = inspect.isclass(value) or inspect.isfunction(value)
            if is_definition and value.__module__.startswith("clwrap"):
                yield value


@pytest.mark.slow
def test_inspect_finds_the_source_of_each_class_and_function():
    definitions = set(public_definitions())
    assert definitions >= {cl.Device, cl.Context, xp.Array, xp.random.Generator, xp.linalg.solve}
    for each in definitions:
        assert re.search(rf"(class|def) {each.__name__}\b", inspect.getsource(each))


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_a_class_with_a_public_name_has_its_source_too(protocol):
    modules = {
        cl.Version: "clwrap",
        xp.ufunc: "clwrap.array",
        xp.random.Generator: "clwrap.array.random",
    }
    for cls, module in modules.items():
        assert f"class {cls.__name__}" in inspect.getsource(cls)
        assert repr(cls) == f"<class '{module}.{cls.__name__}'>"
        stored = pickle.dumps(cls, protocol)
        assert b"._" not in stored and pickle.loads(stored) is cls
