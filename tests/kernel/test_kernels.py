"""Kernel calls: what each parameter accepts and refuses, work sizes, bind and run."""

import fractions
import inspect
import math

import numpy as np
import pytest
from helpers import ints, kernel, require
from numpy.testing import assert_array_equal

import clwrap as cl

INTEGERS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"}
INTEGERS |= {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}
STORED = [*INTEGERS, "float", "float2", "float3", "int4", "float16"]
SOURCE = "".join(
    f"kernel void store_{name}(global {name} *out, {name} value) {{ *out = value; }}\n"
    for name in STORED
)
SOURCE += """
kernel void ids(global int *out) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1),
           z = get_global_id(2) - get_global_offset(2);
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = get_global_id(0)
        + 100 * get_global_id(1) + 10000 * get_global_id(2);
}
kernel void group_size(global int *out) { *out = get_local_size(0) + 100 * get_local_size(1); }
kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *out) {
    *out = get_local_size(0) + 100 * get_local_size(1);
}
kernel void reverse(global int *data, local int *scratch) {
    scratch[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void is_null(global int *out, global const int *maybe) { *out = maybe == 0; }
kernel void lookup(global int *out, constant int *table) { *out = table[1]; }
kernel void axpy(float size, global const float *offset, global float *queue) {
    queue[get_global_id(0)] += size * offset[get_global_id(0)];
}
kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
"""


@pytest.fixture(scope="module")
def k(context):
    return cl.Program(context, SOURCE).kernels


@pytest.fixture
def stored(context, queue, k):
    """What a kernel receives. The second launch may take the C path, which must agree."""

    def store(name, value, dtype):
        out, results = cl.Buffer(context, 1, dtype), []
        for _ in range(2):
            out.fill(queue, 0)
            k[f"store_{name}"](queue, 1, out, value)
            results.append(out.read(queue)[0].tolist())
        assert repr(results[0]) == repr(results[1])
        return results[0]

    return store


@pytest.mark.parametrize("name", INTEGERS)
def test_integers_must_fit(stored, name):
    dtype, limits = INTEGERS[name], np.iinfo(INTEGERS[name])
    for value in (limits.min, limits.max, 0, True, np.True_, np.int64(5), np.array(6, np.uint8)):
        assert stored(name, value, dtype) == int(value)
    for value in (limits.min - 1, limits.max + 1, 2**70):
        with pytest.raises(OverflowError, match=f"'value'.*{limits.max}, got {value}"):
            stored(name, value, dtype)
    for value in (1.0, np.float32(1), "1", None, np.ones(2, dtype), (1,)):
        with pytest.raises(TypeError, match=f"store_{name}.*'value'.*takes an integer, got"):
            stored(name, value, dtype)


def test_reals_are_converted_by_value(stored, context):
    for value in (2, 2.0, np.float64(2), np.float32(2), np.float16(2), np.int8(2), np.array(2.0)):
        assert stored("float", value, "f4") == 2
    assert stored("float", fractions.Fraction(1, 4), "f4") == 0.25
    assert stored("float", -math.inf, "f4") == -math.inf
    assert math.isnan(stored("float", math.nan, "f4"))
    assert stored("float", 0.0, "f4") == 0 and math.copysign(1, stored("float", -0.0, "f4")) == -1
    for value in (1e39, 10**400):
        with pytest.raises(OverflowError, match="'value'"):
            stored("float", value, "f4")
    for value in (1j, np.complex64(1), "1", None, np.ones(2), ints(context)):
        with pytest.raises(TypeError, match="takes a real number"):
            stored("float", value, "f4")


@pytest.mark.parametrize(("name", "dtype", "extension"), [("double", "f8", 64), ("half", "f2", 16)])
def test_optional_reals(context, queue, name, dtype, extension):
    if f"cl_khr_fp{extension}" not in queue.device.extensions:
        pytest.skip(f"no {name}")
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp{extension} : enable
        kernel void store(global {name} *out, {name} value) {{ *out = value; }}"""
    out, store = cl.Buffer(context, 1, dtype), kernel(context, source)
    for value in (0.1, 3):
        store(queue, 1, out, value)
        assert out.read(queue)[0] == np.dtype(dtype).type(value)


def test_vectors(stored):
    assert stored("float3", (1, 2.5, 3), cl.types.float3)[:3] == [1, 2.5, 3]
    assert stored("int4", np.arange(8)[::2], cl.types.int4) == [0, 2, 4, 6]
    assert stored("float2", 1 + 2j, np.complex64) == 1 + 2j
    assert stored("float16", list(range(16)), cl.types.float16) == list(range(16))
    refused = [((1, 2, 3), ValueError), (1, TypeError), ((0.5, 1, 2, 3), TypeError)]
    for value, error in [*refused, ((2**31, 0, 0, 0), OverflowError)]:
        with pytest.raises(error, match="'value'"):
            stored("int4", value, cl.types.int4)


def test_pointers_refuse_what_is_not_device_memory(context, queue, k):
    out = ints(context)
    k["is_null"](queue, 1, out, out)
    for value in (np.int64(1), 0, np.zeros(2, np.int32), [1], b"12345678", cl.LocalMemory(1, "i4")):
        with pytest.raises(
            TypeError, match=r"'is_null'.*'maybe'.*takes a Buffer, SVM or None, got"
        ):
            k["is_null"](queue, 1, out, value)


def test_none_is_a_null_pointer(context, queue, k):
    out = ints(context, 1)
    for maybe, expected in [(None, 1), (ints(context), 0), (None, 1)]:
        k["is_null"](queue, 1, out, maybe)
        assert out.read(queue)[0] == expected


def test_pointers_check_the_dtype(context, queue, k):
    k["store_float"](queue, 1, cl.Buffer(context, 2, np.float32), 1.0)
    for dtype in (np.float64, np.int32, np.complex64):
        with pytest.raises(TypeError, match=rf"'out'.*float32.*{np.dtype(dtype)}.*view"):
            k["store_float"](queue, 1, cl.Buffer(context, 2, dtype), 1.0)
    flags = cl.Buffer.from_array(context, [False])
    k["store_uchar"](queue, 1, flags, 1)
    assert flags.read(queue)[0]


def test_three_vectors_need_padding(context, queue, k):
    k["store_float3"](queue, 1, cl.Buffer(context, (3, 4), np.float32), (1, 2, 3))
    for shape in ((4, 3), 6):
        with pytest.raises(TypeError, match=r"needs \(N, 4\)"):
            k["store_float3"](queue, 1, cl.Buffer(context, shape, np.float32), (1, 2, 3))


def test_misaligned_wrapped_memory_is_refused_or_works(run_python):
    run_python("""
        import numpy as np, clwrap as cl
        context = cl.Context()
        queue = cl.CommandQueue(context)
        source = "kernel void twice(global float8 *x) { x[get_global_id(0)] *= 2; }"
        twice = cl.Program(context, source).kernels["twice"]
        for shift in range(8):
            buffer = cl.Buffer.wrap(context, np.ones(72, np.float32)[shift : shift + 64])
            try:
                twice(queue, 8, buffer)
            except ValueError as error:
                assert "multiple of 32" in str(error)
            else:
                assert (buffer.read(queue) == 2).all()
    """)


def test_another_contexts_objects_are_refused(context, device, queue, kernels):
    other = cl.Context(device)
    kernels["set"](queue, 1, ints(context), 0)
    with pytest.raises(ValueError, match=r"'data'.*another context"):
        kernels["set"](queue, 1, ints(other), 0)
    with pytest.raises(ValueError, match="different contexts"):
        kernels["set"](cl.CommandQueue(other), 1, ints(context), 0)
    with pytest.raises(ValueError, match="another context"):
        kernels["set"](queue, 1, ints(context), 0, wait_for=cl.CommandQueue(other).marker())


def test_the_number_of_arguments_is_checked(context, queue, kernels):
    for arguments in ((), (ints(context), 1, 2)):
        with pytest.raises(TypeError, match=r"takes 2 .*global int \*data, int amount"):
            kernels["add"](queue, 1, *arguments)
    with pytest.raises(TypeError, match="goes in local_size="):
        kernels["add"](queue, (1,), None, ints(context), 1)
    with pytest.raises(TypeError, match="CommandQueue"):
        kernels["add"](1, ints(context), 1)
    with pytest.raises(TypeError, match="local"):
        kernels["add"](queue, 1, ints(context), 1, local=1)


def test_slices_as_arguments(context, queue, kernels):
    alignment = queue.device.mem_base_addr_align // 8
    step = alignment // 4
    buffer = ints(context, (3, step))
    kernels["set"](queue, step, buffer[1], 5)
    kernels["add"](queue, 2 * step, buffer[1:], 1)
    assert buffer.read(queue).tolist() == [[0] * step, [6] * step, [1] * step]
    with pytest.raises(ValueError, match=f"'data'.*byte 4.*multiple of {alignment}"):
        kernels["set"](queue, 1, buffer[0, 1:], 5)
    with pytest.raises(ValueError, match="not contiguous"):
        kernels["set"](queue, 1, buffer[:, :1], 5)


def test_a_new_buffer_at_an_old_address_is_set_again(context, queue, kernels):
    for value in range(50):
        with ints(context, 4 + value) as buffer:
            kernels["add"](queue, buffer.size, buffer, 1)
            assert buffer.read(queue).tolist() == [1] * buffer.size


def test_constant_memory(context, queue, k):
    out = ints(context, 1)
    k["lookup"](queue, 1, out, cl.Buffer.from_array(context, [4, 5], np.int32))
    assert out.read(queue)[0] == 5
    limit = queue.device.max_constant_buffer_size
    if limit + 4 <= queue.device.max_mem_alloc_size:
        with pytest.raises(ValueError, match=f"'table'.*{limit + 4} bytes.*{limit}"):
            k["lookup"](queue, 1, out, cl.Buffer(context, limit // 4 + 1, np.int32))


def test_local_memory(context, queue, k):
    data = cl.Buffer.from_array(context, np.arange(8, dtype=np.int32))
    k["reverse"](queue, 8, data, cl.LocalMemory(4, np.int32), local_size=4)
    assert data.read(queue).tolist() == [3, 2, 1, 0, 7, 6, 5, 4]
    k["reverse"](queue, 8, data, cl.LocalMemory(8, np.int32), local_size=8)
    assert data.read(queue).tolist() == [4, 5, 6, 7, 0, 1, 2, 3]
    limit = queue.device.local_mem_size
    with pytest.raises(ValueError, match=rf"\({limit + 4} as arguments\).*{limit}"):
        k["reverse"](queue, 8, data, cl.LocalMemory(limit // 4 + 1, np.int32), local_size=4)
    for value in (data, None, 16, cl.LocalMemory(4, np.float32)):
        with pytest.raises(TypeError, match="'scratch'"):
            k["reverse"](queue, 8, data, value, local_size=4)


@pytest.mark.parametrize(
    ("size", "offset"),
    [(5, None), (5, 3), ((4, 3), (1, 2)), ((4, 3, 2), (0, 1, 7)), ([2, 2], None), (np.int64(3), 0)],
)
def test_ranges(context, queue, k, size, offset):
    lengths = [*np.atleast_1d(size), 1, 1][:3]
    starts = [*np.atleast_1d(offset or 0), 0, 0][:3]
    z, y, x = np.indices(lengths[::-1]) + np.reshape(starts[::-1], (3, 1, 1, 1))
    for launch in (k["ids"], k["ids"].submit):
        out = ints(context, x.size)
        launch(queue, size, out, offset=offset)
        assert_array_equal(out.read(queue), (x + 100 * y + 10000 * z).ravel())


def test_work_groups(context, queue, k):
    out = ints(context, 1)
    for _ in range(2):
        k["group_size"](queue, (6, 4), out, local_size=(3, 2))
        assert out.read(queue)[0] == 203
        k["fixed"](queue, (8, 8), out)
        assert out.read(queue)[0] == 204
        k["group_size"](queue, 1, out, local_size=1)  # a task
        assert out.read(queue)[0] == 101
    for size, local_size in [((8, 8), (2, 2)), (8, None)]:
        with pytest.raises(ValueError, match=r"requires work groups of \(4, 2, 1\)"):
            k["fixed"](queue, size, out, local_size=local_size)


@pytest.mark.parametrize(
    ("size", "options", "error", "message"),
    [
        (10, {"local_size": 4}, ValueError, r"\(10,\) is not a multiple of local_size \(4,\)"),
        ((4, 4), {"local_size": 2}, ValueError, "as many dimensions"),
        (4, {"offset": (1, 1)}, ValueError, "as many dimensions"),
        (4, {"local_size": 0}, ValueError, "at least 1"),
        (4, {"offset": -1}, ValueError, "negative"),
        (-4, {}, ValueError, "negative"),
        ((), {}, ValueError, "1 to 3"),
        ((1, 1, 1, 1), {}, ValueError, "1 to 3"),
        (4.0, {}, TypeError, "integer"),
        (4, {"local_size": 2.0}, TypeError, "integer"),
        (None, {}, TypeError, "integer"),
        (2**64, {}, OverflowError, "largest index"),
        ((2**32, 2**32), {}, OverflowError, "largest index"),
        (4, {"offset": 2**64}, OverflowError, "largest index"),
    ],
)
def test_bad_sizes(context, queue, k, size, options, error, message):
    out = ints(context, 1)
    k["group_size"](queue, 4, out, local_size=2)
    with pytest.raises(error, match=f"'group_size'.*{message}"):
        k["group_size"](queue, size, out, **options)


def test_too_large_a_work_group_states_the_limit(context, queue, k):
    limit = queue.device.max_work_group_size
    with pytest.raises(ValueError, match=f"{2 * limit} work items.*allows {limit}"):
        k["group_size"](queue, (limit, 2), ints(context), local_size=(limit, 2))


def test_bind_takes_any_parameter_name(context, queue, k):
    x, y = (cl.Buffer.from_array(context, [1, 2], np.float32) for _ in range(2))
    bound = k["axpy"].bind(10, queue=y, offset=x)
    del x
    bound(queue, 2).wait()
    assert bound.submit(queue, 1, offset=1) is None
    assert y.read(queue).tolist() == [11, 42]
    for arguments, named, message in [
        ((1,), {"offset": y}, "lacks an argument for 'queue'"),
        ((1, y, y), {"size": 1}, "got 'size' twice"),
        ((1, y, y), {"z": 1}, "no parameter 'z'"),
        ((1, y, 3), {}, "'queue'.*takes a Buffer"),
    ]:
        with pytest.raises(TypeError, match=message):
            k["axpy"].bind(*arguments, **named)


def test_bind_copies_values(context, queue, k):
    out, value = cl.Buffer(context, 1, cl.types.int4), np.arange(4)
    bound = k["store_int4"].bind(out, value)
    value[:] = 0
    for _ in range(2):
        bound(queue, 1)
        assert out.read(queue).tolist() == [[0, 1, 2, 3]]


def test_run_copies_back_what_is_not_const(context, queue, k):
    x, whole = np.arange(4, dtype=np.float32), np.ones(8, np.float32)
    x.flags.writeable = False
    k["saxpy"].run(queue, 4, 2, y=whole[::2], x=x)
    assert whole.tolist() == [1, 1, 3, 1, 5, 1, 7, 1]
    k["saxpy"].run(queue=queue, size=8, a=1, x=whole, y=whole)
    k["saxpy"].run(queue, 2, 1, [10, 20], whole)
    assert whole[:4].tolist() == [12, 22, 6, 2]
    for y, error in [(x, ValueError), ([1.0] * 4, TypeError), (np.ones(4), TypeError)]:
        with pytest.raises(error, match="'y'"):
            k["saxpy"].run(queue, 4, 2, x, y)


def test_parameters(k):
    a, x, y = k["saxpy"].parameters
    assert (a.name, a.type_name, a.dtype) == ("a", "float", np.float32)
    assert (a.address_space, x.address_space) == (cl.AddressSpace.PRIVATE, cl.AddressSpace.GLOBAL)
    assert (x.const, y.const) == (True, False)
    assert repr(k["saxpy"]) == "<Kernel saxpy(float a, global const float *x, global float *y)>"
    assert list(inspect.signature(k["saxpy"].submit).parameters)[:2] == ["queue", "size"]


def test_a_clone_outlives_the_original(context, queue):
    original = kernel(context, "kernel void one(global int *x) { *x = 1; }")
    clone, out = original.clone(), ints(context, 1)
    assert clone != original and clone.parameters == original.parameters
    original.close()
    clone(queue, 1, out)
    assert out.read(queue)[0] == 1


def test_work_group_info(k, device):
    info = k["fixed"].work_group_info(device)
    assert info.compile_work_group_size == (4, 2, 1)
    assert k["ids"].work_group_info().compile_work_group_size is None
    assert 8 <= info.work_group_size <= device.max_work_group_size


def test_sub_group_info(device, k):
    require(device, "sub-groups")
    info = k["ids"].sub_group_info(64)
    assert info.sub_group_count == math.ceil(64 / info.max_sub_group_size)


def test_suggested_local_size(context, queue, k):
    out = ints(context, 1)
    require(context, "suggested local sizes")
    x, y = k["group_size"].suggested_local_size(queue, (48, 6), out)
    k["group_size"](queue, (48, 6), out)
    assert out.read(queue)[0] == x + 100 * y


def test_pipes(context, queue):
    require(context, "pipes")
    pipe = cl.Pipe(context, 16, np.int32)
    source = """
        kernel void produce(write_only pipe int out) {
            int i = get_global_id(0);
            write_pipe(out, &i);
        }
        kernel void consume(read_only pipe int in, global int *x) {
            int value = -1;
            read_pipe(in, &value);
            x[get_global_id(0)] = value;
        }"""
    k, out = cl.Program(context, source, options="-cl-std=CL2.0").kernels, ints(context)
    k["produce"](queue, 8, pipe)
    k["consume"](queue, 8, pipe, out)
    assert sorted(out.read(queue)) == list(range(8))
    again = cl.Pipe.from_int_ptr(pipe.int_ptr, context, np.int32)
    assert again == pipe and again.capacity == 16
    for wrong in (out, cl.Pipe(context, 16, np.float32), cl.Pipe(context, 16, np.int64)):
        with pytest.raises(TypeError, match="'out'"):
            k["produce"](queue, 8, wrong)


def test_device_side_queues(run_python, device):
    require(device, "device queues")
    run_python("""
        import numpy as np, clwrap as cl
        context = cl.Context()
        queue, on_device = cl.CommandQueue(context), cl.DeviceQueue(context)
        source = '''kernel void parent(global int *x, queue_t q) {
            enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(4),
                           ^{ x[get_global_id(0)] = 7; });
        }'''
        x = cl.Buffer.from_array(context, np.zeros(4, np.int32))
        parent = cl.Program(context, source, options="-cl-std=CL2.0").kernels["parent"]
        parent(queue, 1, x, on_device)
        assert x.read(queue).tolist() == [7] * 4 and on_device.nbytes > 0
    """)


def test_without_a_signature_only_the_right_class_of_argument_passes(context, queue):
    source = """kernel void k(global int *out, long wide, int narrow, local int *scratch) {
        scratch[0] = wide + narrow;
        *out = scratch[0];
    }"""
    binary = cl.Program(context, source).raw_binaries
    k = cl.Program.from_binary(context, binary).kernels["k"]
    if k.parameters[0].dtype is not None:
        pytest.skip("the driver keeps signatures in its binaries")
    spaces = [parameter.address_space.name for parameter in k.parameters]
    assert spaces == ["GLOBAL", "PRIVATE", "PRIVATE", "LOCAL"]
    out, scratch = ints(context, 1), cl.LocalMemory(1, np.int32)
    good = [out, np.int64(2), np.int32(3), scratch]
    k(queue, 1, *good)
    assert out.read(queue)[0] == 5
    for index, wrong in [(0, np.int64(8)), (1, out), (1, 2), (2, np.int64(3)), (3, out)]:
        with pytest.raises(TypeError, match=f"parameter {index}"):
            k(queue, 1, *good[:index], wrong, *good[index + 1 :])


def test_round_up(context, queue):
    assert [cl.round_up(size, 64) for size in (0, 1, 64, np.int32(65))] == [0, 64, 64, 128]
    assert cl.round_up((100, 30), [16, 16]) == (112, 32)
    assert cl.round_up((100,), 64) == (128,)
    for size, local_size in [(1, 0), (-1, 4), ((8, 8), 4)]:
        with pytest.raises(ValueError, match="round_up"):
            cl.round_up(size, local_size)
    with pytest.raises(TypeError, match="size must be an integer"):
        cl.round_up(1.5, 4)
    count = kernel(context, "kernel void count(global int *n) { atomic_inc(n); }")
    counter = cl.Buffer.zeros(context, (), np.int32)
    with pytest.raises(ValueError, match=r"\(12,\) with round_up"):
        count(queue, 10, counter, local_size=4)
    count(queue, cl.round_up(10, 4), counter, local_size=4)
    assert counter.read(queue) == 12
