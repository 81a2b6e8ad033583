"""Kernel arguments in their rarer forms, and from several threads at once."""

import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest
from helpers import ints, kernel, require, script

import clwrap as cl
from clwrap.interop import to_pyopencl


def test_threads_can_bind_a_kernel_that_has_not_been_used(context, queue, kernels):
    data, together = ints(context), threading.Barrier(8)

    def bind(add):
        together.wait()
        return add.bind(data, 1)

    with ThreadPoolExecutor(8) as pool:
        for _ in range(10):
            for bound in list(pool.map(bind, [kernels["add"].clone()] * 8)):
                bound(queue, 8)
    assert data.read(queue).tolist() == [80] * 8


def test_a_kernel_of_sub_devices_can_be_wrapped(device):
    require(device, "equal partitions")
    parts = device.partition(equally=1)[:2]
    with cl.Context(parts) as context:
        original = kernel(context, "kernel void seven(global int *data) { data[0] = 7; }")
        queue, data = cl.CommandQueue(context, parts[-1]), ints(context, 1)
        cl.Kernel.from_int_ptr(original.int_ptr, context)(queue, 1, data)
        assert data.read(queue) == 7


def test_run_does_not_guess_the_type_of_a_list(context, queue):
    second = kernel(
        context,
        "kernel void second(global const void *a, global int *b) { *b = ((global int *)a)[1]; }",
    )
    result = np.zeros(1, np.int32)
    with pytest.raises(TypeError, match=r"'a'.*takes a NumPy array"):
        second.run(queue, 1, [5, 6], result)
    second.run(queue, 1, np.array([5, 6], np.int32), result)
    assert result == 6


def test_run_takes_a_list_for_vectors_as_it_takes_an_array(context, queue):
    source = "kernel void second(global const T *a, global T *b) { *b = a[1]; }"
    pairs, triples = (kernel(context, source.replace("T", name)) for name in ("float2", "float3"))
    for values in ([1, 2, 3, 4], (1.0, 2.0, 3.0, 4.0), [[1, 2], [3, 4]], [1 + 2j, 3 + 4j]):
        result = np.zeros(2, np.float32)
        pairs.run(queue, 1, values, result)
        assert result.tolist() == [3, 4]
    result = np.zeros(4, np.float32)
    triples.run(queue, 1, [[1, 2, 3], [4, 5, 6]], result)
    assert result[:3].tolist() == [4, 5, 6]
    for second, values in [(pairs, [1] * 5), (pairs, [[1] * 3] * 2), (triples, [1] * 12)]:
        with pytest.raises(ValueError, match=r"'a'.*shape"):
            second.run(queue, 1, values, result)


def test_run_refuses_overlapping_results_after_a_repeated_array(context, queue):
    mark = kernel(
        context,
        "kernel void mark(global const int *a, global int *b, global int *c) { *b = c[1] = 1; }",
    )
    array = np.zeros(4, np.int32)
    with pytest.raises(ValueError, match="overlaps"):
        mark.run(queue, 1, array, array[:2], array)
    mark.run(queue, 1, array, array, array)
    assert array.tolist() == [1, 1, 0, 0]


def test_run_takes_one_array_as_an_image_and_as_a_buffer(context, queue):
    pixels, result = np.array([[1, 2]], np.float32), np.zeros(1, np.float32)
    require(context, "images")
    source = """
    kernel void both(read_only image2d_t image, global const float *a, global float *result) {
        *result = a[0] + read_imagef(image, (int2)(1, 0)).x;
    }"""
    kernel(context, source).run(queue, 1, pixels, pixels, result)
    assert result == 3


def test_a_named_tuple_fills_a_struct_by_name(context, queue):
    box = cl.struct("Box", start="int", size="int")
    store = kernel(context, "kernel void store(Box box, global Box *to) { *to = box; }", types=box)
    result = cl.Buffer(context, 1, box)
    store(queue, 1, namedtuple("Box", "size start")(size=5, start=2), result)
    assert result.read(queue).tolist() == [(2, 5)]
    result.fill(queue, namedtuple("Box", "size start")(size=6, start=3))
    assert result.read(queue).tolist() == [(3, 6)]
    with pytest.raises(TypeError, match="fields are"):
        store(queue, 1, namedtuple("Other", "start end")(2, 7), result)


def test_a_dict_gives_one_member_of_a_union(context, queue):
    source = """
    typedef struct { int tag; union { int whole; float real; }; } Number;
    kernel void store(Number number, global Number *to) { *to = number; }"""
    program = cl.Program(context, source)
    store, result = program.kernels["store"], cl.Buffer(context, (), program.dtype("Number"))
    store(queue, 1, {"tag": 1, "whole": 3}, result)
    assert result.read(queue)["whole"] == 3
    with pytest.raises(TypeError, match="share their bytes"):
        store(queue, 1, {"tag": 1, "whole": 3, "real": 0.0}, result)
    for incomplete in ({"whole": 3}, {"tag": 1}):
        with pytest.raises(TypeError, match="fields are"):
            store(queue, 1, incomplete, result)


def misaligned(count, dtype, remainder):
    """An array that starts `remainder` bytes past a multiple of 128."""
    nbytes = count * np.dtype(dtype).itemsize
    raw = np.zeros(nbytes + 256, np.uint8)
    start = -raw.ctypes.data % 128 + remainder
    return raw[start : start + nbytes].view(dtype)


@pytest.fixture
def cpu(device):
    if cl.DeviceType.CPU not in device.type:
        pytest.skip("only a CPU works in the wrapped memory itself")


def test_wrapped_structs_need_the_compiler_s_alignment(context, queue, cpu):
    source = """
    typedef struct { float8 lanes; } Wide;
    typedef struct { float lanes[8]; } Narrow;
    kernel void wide(global Wide *a) { a->lanes += 1; }
    kernel void narrow(global Narrow *a) { a->lanes[7] += 1; }"""
    built = cl.Program(context, source)
    for program in (built, cl.Program.from_binary(context, built.binaries)):
        buffer = cl.Buffer.wrap(context, misaligned(4, program.dtype("Wide"), 16))
        with pytest.raises(ValueError, match="multiple of 32"):
            program.kernels["wide"].bind(buffer)
        buffer = cl.Buffer.wrap(context, misaligned(4, program.dtype("Narrow"), 4))
        program.kernels["narrow"](queue, 1, buffer)
        assert buffer.read(queue)["lanes"][0, 7] == 1


def test_an_image_over_wrapped_memory_needs_a_pixel_s_alignment(context, cpu):
    require(context, "images")
    buffer = cl.Buffer.wrap(context, misaligned(64, np.float32, 4).reshape(-1, 4))
    with pytest.raises(ValueError, match="multiple of 16"):
        cl.Image.from_buffer(buffer)


def test_a_kernel_writes_to_a_buffer_image_or_is_refused(run_python):
    run_python(
        script("""
        source = "kernel void put(write_only image1d_buffer_t to) { write_imagei(to, 1, 7); }"
        try:
            image = cl.Image.from_array(context, np.zeros((2, 4), np.int32), kind="1d_buffer")
            cl.Program(context, source).kernels["put"](queue, 1, image)
        except cl.UnsupportedError:
            assert "PoCL 3." in queue.device.platform.version or not queue.device.image_support
        else:
            assert image.read(queue).tolist() == [[0] * 4, [7] * 4]
        """)
    )


def test_a_buffer_image_needs_company_only_where_the_driver_would_crash(run_python, device):
    require(device, "images")
    run_python(
        script("""
        program = cl.Program(context, '''
            kernel void put(write_only image1d_buffer_t i, global int *x) { write_imagei(i, 1, 7); }
            kernel void look(read_only image1d_buffer_t from, global int *x) {}''')
        image = cl.Image.from_array(context, np.zeros((2, 4), np.int32), kind="1d_buffer")
        for kernel in program.kernels.values():
            kernel(queue, 1, image, data)
            try:
                kernel(queue, 1, image, None).wait()
            except cl.UnsupportedError:
                assert "PoCL 3." in queue.device.platform.version
        assert image.read(queue).tolist() == [[0] * 4, [7] * 4]
        """)
    )


def test_a_wide_number_does_not_turn_into_infinity(context, queue):
    store = kernel(context, "kernel void store(float value, global float *to) { *to = value; }")
    result = np.zeros(1, np.float32)
    with pytest.raises(OverflowError, match="'value'"):
        store.run(queue, 1, Decimal("1e400"), result)
    store.run(queue, 1, Decimal("-inf"), result)
    assert result == -np.inf


def test_data_in_place_of_a_shape_points_to_from_array(context):
    with pytest.raises(ValueError, match="from_array"):
        cl.Buffer(context, np.zeros(400, np.int32), np.int32)


def test_a_half_fills_a_normalized_image(context, queue):
    require(context, "images")
    image = cl.Image(context, (1, 1), ("rgba", "unorm_int16"))
    image.fill(queue, np.float16(1))
    assert image.read(queue).tolist() == [[[65535] * 4]]


def test_specialization_constants_are_a_mapping(context):
    with pytest.raises(TypeError, match="must map IDs"):
        cl.Program.from_il(context, b"module", constants=[True])


def test_local_memory_from_another_process_is_checked_afresh(run_python):
    pickled = run_python("""
        import pickle, numpy as np, clwrap as cl
        print(pickle.dumps(cl.LocalMemory(4, np.float32)).hex())
    """).stdout.strip()
    run_python(
        script(f"""
        import pickle, pytest
        source = "kernel void use(local int *a, global int *b) {{ *a = 1; *b = *a; }}"
        use = cl.Program(context, source).kernels["use"]
        bound = use.bind(cl.LocalMemory(1, np.int32), data)
        for _ in range(2):  # the second launch is remembered
            bound(queue, 1)
        with pytest.raises(TypeError, match="takes memory of int32"):
            use(queue, 1, pickle.loads(bytes.fromhex("{pickled}")), data)
        """)
    )


def test_a_device_with_the_extension_suggests_a_local_size(device, context, queue, kernels):
    if "cl_khr_suggested_local_work_size" not in device.extensions:
        pytest.skip("the device lacks the extension")
    (side,) = kernels["add"].suggested_local_size(queue, 64, ints(context, 64), 1)
    assert 64 % side == 0


@pytest.mark.filterwarnings("ignore:Non-empty compiler output")
def test_without_a_signature_a_number_never_reaches_an_image(context, queue):
    pyopencl = pytest.importorskip("pyopencl")
    require(context, "images")
    source = """
    typedef struct { int low, high; } Pair;
    kernel void width(read_only image2d_t image, global int *to) { *to = get_image_width(image); }
    kernel void sum(long a, Pair b, global int *to) { *to = a + b.high; }"""
    theirs = pyopencl.Program(to_pyopencl(context), source)
    theirs.build(cache_dir=False)
    unsigned, result = cl.Program.from_int_ptr(theirs.int_ptr, context).kernels, ints(context, 1)
    with pytest.raises((TypeError, cl.UnsupportedError), match=r"(?i)image"):
        unsigned["width"].bind(np.int64(1), result)
    unsigned["sum"](queue, 1, np.int64(1), np.array([2, 3], np.int32), result)
    assert result.read(queue) == 4


def test_a_device_array_gets_advice_of_its_own(context, queue, kernels):
    x = cl.array.zeros(4, dtype=np.float32, device=queue)
    with pytest.raises(TypeError, match=r"int32, got <Array.*x\.astype"):
        kernels["add"](queue, 4, x, 1)
    with pytest.raises(TypeError, match=r"pass x\.buffer"):
        cl.Buffer(context, 4, np.float32).copy_to(queue, x)
