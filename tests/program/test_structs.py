"""Structs and typedefs: declared on the host for the device, and read from the source."""

import numpy as np
import pytest
from helpers import is_simulator
from hypothesis import given, settings
from hypothesis import strategies as st

import clwrap as cl
from clwrap._program import driver

CL_PROGRAM_KERNEL_NAMES = 0x1168

Spring = cl.struct("Spring", ends="ushort[2]", stiffness=np.float32)
Particle = cl.struct("Particle", mass="float", pos="float3", tag="char[3]", springs=(Spring, 2))


def offsets(dtype):
    return {name: dtype.fields[name][1] for name in dtype.names}


def test_a_struct_has_opencl_padding():
    assert offsets(Particle) == {"mass": 0, "pos": 16, "tag": 32, "springs": 36}
    assert Particle.itemsize == 64
    assert np.zeros(5, Particle)["pos"].shape == (5, 3)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({}, ValueError),
        ({"x": "float5"}, ValueError),
        ({"x": "int[0]"}, ValueError),
        ({"x y": "int"}, ValueError),
        ({"x": float}, TypeError),
        ({"x": np.dtype([("a", "i4")])}, TypeError),
    ],
)
def test_struct_mistakes(fields, error):
    with pytest.raises(error):
        cl.struct("S", **fields)


def test_host_structs_as_elements_and_values(context, queue):
    source = """
    kernel void pull(global Particle *all, struct Spring spring) {
        global Particle *p = all + get_global_id(0);
        p->pos *= p->mass;
        p->springs[1] = spring;
    }"""
    program = cl.Program(context, source, types=[Particle])
    assert program.dtype("Particle") == Particle
    particles = np.zeros(2, Particle)
    particles["mass"], particles["pos"] = [2, 3], [1, 2, 3]
    program.kernels["pull"].run(queue, 2, particles, {"ends": (7, 8), "stiffness": 0.5})
    assert particles["pos"].tolist() == [[2, 4, 6], [3, 6, 9]]
    assert particles["springs"]["ends"][:, 1].tolist() == [[7, 8]] * 2

    packed = np.zeros(2, [(name, Particle[name]) for name in Particle.names])
    with pytest.raises(TypeError, match="pos"):
        program.kernels["pull"].run(queue, 2, packed, np.zeros((), Spring)[()])


DECLARATIONS = """
#define ALIGNED(n) __attribute__((aligned(n)))
#define VECTOR(T) typedef struct { T x, y; } vec_##T;
#define COMMON int id; uchar flags;
#ifdef WIDE
typedef long whole;
#define LENGTH 5
#define EXTRA int wide;
#else
typedef short whole;
#define LENGTH 3
#define EXTRA char narrow;
#endif
typedef float real;
typedef real row[LENGTH];
typedef float3 point;
typedef enum { OFF = -1, ON } Mode;
typedef struct Hidden Hidden;
VECTOR(int)

#ifdef WIDE
long shadow(void) {
#else
int shadow(void) {
#endif
    typedef char real; struct Material { real x; } m = {1}; return m.x;
}

struct Material {
    COMMON  // a comment; with { punctuation
    const point color, corners[2];
#if LENGTH > 4
    whole only_wide;
#elif defined(NEVER)
    nonsense here;
#else
    whole only_narrow;
#endif
    row table[2];
    struct { unsigned char r, g; } tint[2];
    vec_int size;
    char last ALIGNED(32);
    Mode mode;
};
typedef struct __attribute__((packed)) { char a; int b; } Packed, PackedPair[2];
typedef union { float f; uchar bytes[4]; } Bits;
typedef struct { int kind; union { int i; float f; }; } Variant;
typedef struct { int known; EXTRA } Extended;
typedef struct { int known, (odd); } Unreadable;

kernel void k(global struct Material *material, global Packed *packed, global Bits *bits,
              global Variant *variant, global Unreadable *unreadable, global Hidden *hidden,
              real scale, whole count, point at, Mode mode, global row *rows,
              global size_t *sizes) {
    material->size.y = count;
    material->table[1][LENGTH - 1] = scale;
}
"""


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, DECLARATIONS)


def test_typedefs_are_resolved_in_signatures(program, device):
    dtypes = {each.name: each.dtype for each in program.kernels["k"].parameters}
    assert dtypes["scale"] == np.float32
    assert dtypes["count"] == np.int16
    assert dtypes["at"] is cl.types.float3
    assert dtypes["mode"] == np.int32
    assert dtypes["rows"] == np.dtype((np.float32, 3))
    assert dtypes["sizes"] == np.dtype(f"u{device.address_bits // 8}")
    assert dtypes["material"] == program.dtype("Material")
    assert dtypes["hidden"] is None
    assert dtypes["unreadable"] is None


def test_a_struct_from_the_source(program):
    material = program.dtype("struct Material")
    assert offsets(material) == {
        "id": 0,
        "flags": 4,
        "color": 16,
        "corners": 32,
        "only_narrow": 64,
        "table": 68,
        "tint": 92,
        "size": 96,
        "last": 128,
        "mode": 132,
    }
    assert material.itemsize == 160
    assert material["color"] == np.dtype((np.float32, 3))
    assert material["corners"] == np.dtype((np.float32, (2, 4)))
    assert material["table"] == np.dtype((np.float32, (2, 3)))
    assert material["tint"] == np.dtype(([("r", "u1"), ("g", "u1")], 2))


def test_packed_structs_and_unions(program):
    assert program.dtype("Packed") == np.dtype([("a", "i1"), ("b", "i4")])
    assert program.dtype("PackedPair").shape == (2,)
    assert offsets(program.dtype("Bits")) == {"f": 0, "bytes": 0}
    assert offsets(program.dtype("Variant")) == {"kind": 0, "i": 4, "f": 4}


def test_fields_from_a_macro_with_several_definitions(program):
    assert offsets(program.dtype("Extended")) == {"known": 0, "narrow": 4}


def test_types_that_cannot_be_read(program):
    assert program.dtype("Unreadable") == np.dtype("V8")
    for name in ("Nothing", "Hidden", "void", "", "int x; //"):
        with pytest.raises(ValueError, match="not a type with a known layout"):
            program.dtype(name)


def test_the_other_branch(context, queue):
    program = cl.Program(context, DECLARATIONS, options="-D WIDE -Werror")
    material = np.zeros(1, program.dtype("Material"))
    assert material["only_wide"].dtype == np.int64
    program.kernels["k"].run(queue, 1, material, *[None] * 5, 2.5, 9, (0, 0, 0), 0, None, None)
    assert material["size"]["y"] == 9
    assert material["table"][0, 1, 4] == 2.5


def test_a_type_is_what_it_was_where_the_kernel_was_declared(context, queue):
    source = """
    #if 0
    struct Old { struct; };
    typedef int real;
    #endif
    typedef float real;
    typedef
    #ifdef NEVER
    unsigned
    #endif
    int whole;
    #define T short
    typedef struct { T x; real y; } Pair;
    kernel void k(global float *out, real a, whole b, Pair c) {
    #undef T
    #define T char
        *out = a + b + c.x + c.y;
    }
    #define real int
    #define Pair uchar
    #define x y
    kernel void later(real a, Pair b) {}"""
    kernels, out = cl.Program(context, source).kernels, np.zeros(1, np.float32)
    kernels["k"].run(queue, 1, out, 3, -1, {"x": 10, "y": 0.5})
    assert out[0] == 12.5
    assert [each.dtype for each in kernels["later"].parameters] == [np.int32, np.uint8]


def test_a_pointer_to_an_array_is_checked(context, queue):
    source = """typedef uchar byte;
    kernel void k(global float (*rows)[3], global const byte (*const table)[2][6]) {
        rows[1][2] = table[0][1][0];
    }"""
    kernel = cl.Program(context, source).kernels["k"]
    assert str(kernel.parameters[0]) == "global float (*rows)[3]"
    assert kernel.parameters[1].dtype == np.dtype((np.uint8, (2, 6)))
    table = np.arange(12, dtype=np.uint8)
    for rows in (np.zeros((2, 3), np.float32), np.zeros(6, np.float32)):
        kernel.run(queue, 1, rows, table)
        assert rows.flat[5] == 6
    with pytest.raises(TypeError, match="rows"):
        kernel.run(queue, 1, np.zeros((2, 3), np.int32), table)


def test_the_probe_takes_no_build_of_its_own_and_does_not_show(context, monkeypatch):
    monkeypatch.setenv("CLWRAP_NO_CACHE", "1")
    texts, create = [], driver.from_text
    monkeypatch.setattr(driver, "from_text", lambda *args: texts.append(args[1]) or create(*args))
    cl.Program(context, "typedef float real; kernel void k(float x) { real y; }")
    assert "probe" not in texts.pop()
    source = "typedef struct { float x; } S; kernel void k(global S *s) {}"
    program = cl.Program(context, source, options="-Werror")
    assert program.kernels["k"].parameters[0].dtype.names == ("x",)
    assert len(texts) == 1 or is_simulator(context.devices[0])
    assert (list(program.kernels), program.source) == (["k"], source)
    assert "clwrap" not in program.log
    assert program.info(CL_PROGRAM_KERNEL_NAMES).rstrip(b"\0") == b"k"
    assert b"clwrap_probe" not in program.raw_binaries[0]
    assert list(cl.Program.from_int_ptr(program.int_ptr, context).kernels) == ["k"]


def test_the_probe_moves_no_message(context):
    source = "typedef int whole; kernel void k(whole x) { nowhere; }"
    with pytest.raises(cl.BuildError, match=f"<source>:1:{source.index('nowhere') + 1}: error"):
        cl.Program(context, source)


def test_types_come_from_the_headers_as_they_were_built(context, tmp_path):
    header = tmp_path / "real.h"
    source = "#include HEADER\nkernel void k(real x) {}"
    for name, expected in (("real.h", np.float32), (header.as_posix(), None)):
        header.write_text("#define DECLARE(name) typedef float name;\nDECLARE(real)")
        defines = {"HEADER": f'"{name}"'}
        program = cl.Program(context, source, defines=defines, include_dirs=tmp_path)
        header.write_text("typedef int real;")
        assert program.kernels["k"].parameters[0].dtype == expected


def test_a_macro_may_rename_a_built_in_type(context):
    source = "#ifndef NEVER\n#define float int\n#endif\ntypedef float real;"
    assert cl.Program(context, source).dtype("real") == np.int32


def test_typedefs_of_half_images_and_samplers(context, device):
    if not device.image_support:
        pytest.skip("the device has no images")
    source = """
    typedef half small; typedef sampler_t lookup; typedef image2d_t picture;
    kernel void k(global const small *data, lookup sampler, picture image) {}"""
    data, sampler, image = cl.Program(context, source).kernels["k"].parameters
    assert data.dtype == np.float16
    assert (sampler._kind, image._kind, image._type) == ("sampler", "image", "image2d_t")


def test_a_probe_that_fails_leaves_the_kernel_usable(context, queue):
    source = """
    typedef struct { int x; } S;
    kernel void clwrap_probe(global S *s) { s->x = 7; }"""
    kernel = cl.Program(context, source).kernels["clwrap_probe"]
    assert kernel.parameters[0].dtype is None
    data = cl.Buffer(context, 1, np.int32)
    kernel(queue, 1, data)
    assert data.read(queue)[0] == 7


LANE_TYPES = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"]
BUILT_INS = [lane + lanes for lane in LANE_TYPES for lanes in ("", "2", "3", "4", "8", "16")]


@st.composite
def struct_families(draw):
    """Several structs, each of which may contain the first few. One build checks them all."""
    structs = []
    for number in range(8):
        elements = st.sampled_from(BUILT_INS)
        if structs:
            elements |= st.sampled_from(structs[:3])
        shapes = st.lists(st.integers(1, 3), max_size=2).map(tuple)
        fields = draw(st.lists(st.tuples(elements, shapes), min_size=1, max_size=5))
        structs.append(cl.struct(f"S{number}", **{f"f{n}": f for n, f in enumerate(fields)}))
    return structs


@settings(max_examples=4)
@given(structs=struct_families())
def test_random_structs_match_the_devices_layout(context, structs):
    parameters = ", ".join(f"global S{n} *p{n}" for n in range(len(structs)))
    source = cl.types.declaration(*structs) + f"kernel void k({parameters}) {{}}"
    with cl.Program(context, source) as program:
        assert [each.dtype for each in program.kernels["k"].parameters] == structs


def test_a_wide_struct_of_the_first_release_is_still_the_same_struct():
    fresh = cl.struct("Wide", x="float8")
    declarations = {"Wide": "typedef struct Wide {\n    float8 x;\n} Wide;\n"}
    stored = np.dtype(fresh.descr, metadata={**fresh.metadata, "declarations": declarations})
    assert cl.types.declaration(fresh, stored) == cl.types.declaration(fresh)
    with pytest.raises(ValueError, match="two different structs"):
        cl.types.declaration(stored, cl.struct("Wide", x="int8"))


def test_types_are_measured_without_long_on_an_embedded_device(context):
    source = """
    #define __EMBEDDED_PROFILE__ 1
    #undef cles_khr_int64
    #undef __opencl_c_int64
    #pragma GCC poison ulong long2
    typedef struct { short tag; float mass; } Item;
    kernel void touch(global Item *items) { items->tag = 1; }
    """
    (items,) = cl.Program(context, source).kernels["touch"].parameters
    assert items.dtype == np.dtype([("tag", "i2"), ("mass", "f4")], align=True)
