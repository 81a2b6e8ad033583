"""Finding, describing and choosing devices, and contexts on them."""

import logging
import pickle
import sys
import threading

import numpy as np
import pytest
from helpers import SOURCE, ints, require

import clwrap as cl


def test_no_platform_is_listed_twice():
    described = [(each.name, each.version, each.vendor) for each in cl.platforms()]
    assert described and len(set(described)) == len(described)


def test_every_info_property_answers_or_is_unsupported(device):
    answered = 0
    for subject in (device, device.platform):
        for name in dir(type(subject)):
            if not name.startswith("_") and not callable(getattr(type(subject), name)):
                try:
                    value = getattr(subject, name)
                except cl.UnsupportedError as error:
                    assert name in str(error)
                else:
                    assert "cffi" not in type(value).__module__
                    answered += 1
    assert answered > 80


def test_info_is_typed(device):
    assert isinstance(device.type, cl.DeviceType)
    assert device.numeric_version >= (1, 2)
    assert device.max_work_item_dimensions == len(device.max_work_item_sizes)
    assert device.endian_little is (sys.byteorder == "little")
    assert "cl_khr_byte_addressable_store" in device.extensions
    assert device in device.platform.devices
    assert device.name in repr(device)
    with pytest.raises(AttributeError, match="read-only"):
        device.name = "mine"


def test_info_by_number(device):
    assert int.from_bytes(device.info(0x1002), sys.byteorder) == device.max_compute_units
    with pytest.raises(cl.UnsupportedError, match="0x7ff1"):
        device.info(0x7FF1)


def test_enums_accept_values_they_do_not_know():
    assert cl.ChannelOrder(0x4076) == 0x4076
    assert cl.EventStatus(-5).name == "CL_OUT_OF_RESOURCES"


def test_selection(device, device_query, monkeypatch):
    assert cl.select_device(device_query) == device
    assert device.name.lower() in cl.select_device(device.name.upper()).name.lower()
    if cl.DeviceType.CPU in device.type:
        assert cl.Context(cl.DeviceType.CPU).devices == (cl.select_device("cpu"),)
    monkeypatch.setenv("CLWRAP_DEVICE", device_query)
    assert cl.select_device() == device
    assert cl.Context().devices == (device,)


def test_a_gpu_is_preferred(monkeypatch):
    monkeypatch.delenv("CLWRAP_DEVICE", raising=False)
    assert (cl.DeviceType.GPU in cl.select_device().type) == bool(cl.devices("gpu"))


@pytest.mark.parametrize("query", ["no such device", "99:0", "0:99"])
def test_a_query_without_a_match_lists_the_devices(query):
    with pytest.raises(cl.NoDeviceError) as caught:
        cl.select_device(query)
    assert all(device.name in str(caught.value) for device in cl.devices())


def test_import_works_without_opencl_and_says_what_to_install(run_python, tmp_path):
    script = """
        import clwrap as cl
        assert cl.platforms() == []
        try:
            cl.Context()
        except cl.NoDeviceError as error:
            print(error)
    """
    missing = str(tmp_path / "libmissing.so")
    output = run_python(script, env={"CLWRAP_LIBRARY": missing, "CLWRAP_DEVICE": ""}).stdout
    assert missing in output and "`cpu` extra" in output and "PoCL" in output


def test_import_stays_light(run_python):
    script = """
        import sys, numpy
        before = set(sys.modules)
        from clwrap import *
        heavy = {"asyncio", "hashlib", "json", "logging", "pycparser", "tempfile"}
        print(sorted(heavy & set(sys.modules) - before))
    """
    assert run_python(script).stdout.strip() == "[]"


def test_the_cpu_extra_needs_no_loader(run_python, device):
    if device.platform.name != "Intel(R) OpenCL":
        pytest.skip("needs the cpu extra")
    script = """
        import numpy as np, clwrap as cl
        from clwrap._driver import loader
        loader.LOADER_NAMES[:] = ["libOpenCL-is-not-installed.so"]
        context = cl.Context("cpu")
        queue = cl.CommandQueue(context)
        print(len(cl.platforms()), cl.Buffer.from_array(context, [7]).read(queue))
    """
    assert run_python(script).stdout.strip() == "1 [7]"


def test_a_device_pickles_into_another_process(device, run_python):
    data = pickle.dumps(device)
    assert pickle.loads(data) == device
    printed = run_python(f"import pickle; print(pickle.loads({data!r}).name)").stdout
    assert printed.strip() == device.name


def test_other_resources_refuse_to_pickle(context):
    with pytest.raises(TypeError, match="Pass a Device"):
        pickle.dumps(ints(context))


def test_timers(device):
    require(device, "timers")
    device_time, host_time = device.device_and_host_timer()
    assert device_time > 0
    assert device.host_timer() >= host_time > 0


def test_context_from_type(device):
    context = cl.Context.from_type(device.type & ~cl.DeviceType.DEFAULT)
    assert all(each.type & device.type for each in context.devices)


@pytest.mark.parametrize(("devices", "error"), [([], ValueError), (3, TypeError), ([3], TypeError)])
def test_context_refuses(devices, error):
    with pytest.raises(error):
        cl.Context(devices)


def test_sub_devices_share_a_context_and_a_buffer(run_python, device):
    if device.max_compute_units < 2:
        pytest.skip("needs two compute units")
    require(device, "counted partitions")
    with pytest.raises(ValueError, match=str(device.max_compute_units)):
        device.partition(equally=device.max_compute_units + 1)
    run_python(f"""
        import numpy as np, clwrap as cl
        device = cl.select_device()
        assert len(device.partition(counts=np.array([1, 1]))) == 2
        parts = device.partition(counts=[1, 1])
        assert [part.max_compute_units for part in parts] == [1, 1]
        assert parts[0].parent_device == device and device.parent_device is None
        with cl.Context(parts) as context:
            add = cl.Program(context, {SOURCE!r}).kernels["add"]
            data, event = cl.Buffer.from_array(context, [0, 0], np.int32), None
            for part in parts:
                queue = cl.CommandQueue(context, part)
                event = add(queue, 2, data, 3, wait_for=data.migrate(queue, wait_for=event))
            assert data.read(queue).tolist() == [6, 6]
    """)


def test_an_event_can_outlive_its_sub_device(device, run_python):
    """PyOpenCL holds the event for as long as a driver's own thread sometimes does."""
    require(device, "equal partitions")
    pytest.importorskip("pyopencl")
    script = """
        import gc, time, pyopencl, clwrap as cl
        with cl.Context(cl.select_device().partition(equally=1)[-1]) as context:
            event = cl.Buffer(context, 1, "i4").fill(cl.CommandQueue(context), 7)
            held = pyopencl.Event.from_int_ptr(event.int_ptr)
        del context, event
        gc.collect()
        time.sleep(0.2)
        del held
    """
    run_python(script, env={"MALLOC_PERTURB_": "165"})  # so that glibc spoils freed memory


def test_context_destructor_callback(device):
    destroyed = threading.Event()
    with cl.Context(device) as context:
        require(device, "OpenCL 3.0")
        context.add_destructor_callback(destroyed.set)
        assert not destroyed.is_set()
    assert destroyed.wait(20)


def test_creation_and_release_are_logged(context, kernels, caplog):
    with caplog.at_level(logging.DEBUG, "clwrap"), cl.CommandQueue(context) as queue:
        buffer = cl.Buffer(context, 4, np.int32)
        kernels["set"](queue, 4, buffer, 1).wait()
        created = [f"created Buffer {buffer.int_ptr:#x}", "created Event"]
        released = f"released CommandQueue {queue.int_ptr:#x}"
        queue.close()
        assert all(line in caplog.text for line in (*created, released))
