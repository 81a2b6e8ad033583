"""Source files as people save them, includes, and macro definitions."""

import codecs
import sys
import tempfile

import numpy as np
import pytest

import clwrap as cl
from clwrap._program.source import includes as include_search

ANSWER = "kernel void answer(global int *out) { *out = ANSWER; }"


def answer(program, queue):
    out = np.zeros(1, np.int32)
    program.kernels["answer"].run(queue, 1, out)
    return out[0]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def test_encodings_and_line_ends(context, queue, tmp_path):
    forms = [
        ("utf-8", b"", "\n"),
        ("utf-8", codecs.BOM_UTF8, "\r\n"),
        ("utf-16-le", codecs.BOM_UTF16_LE, "\r\n"),
        ("utf-16-be", codecs.BOM_UTF16_BE, "\n"),
        ("utf-16-le", b"", "\n"),
        ("utf-32-le", codecs.BOM_UTF32_LE, "\n"),
        ("latin-1", b"", "\r"),
    ]
    paths = [tmp_path / f"größe {n}.cl" for n in range(len(forms))]
    for n, (encoding, mark, line_end) in enumerate(forms):
        text = f"// café\n#define BIT{n} \\\n {1 << n}\n// no last newline"
        paths[n].write_bytes(mark + text.replace("\n", line_end).encode(encoding))
    write(tmp_path, {"main.cl": ANSWER})
    defines = {"ANSWER": " + ".join(f"BIT{n}" for n in range(len(forms)))}
    program = cl.Program.from_file(context, [*paths, tmp_path / "main.cl"], defines=defines)
    assert answer(program, queue) == 127
    assert program.source.count("// café\n") == len(forms) - 1


def test_a_latin_1_literal_keeps_its_byte(context, queue, tmp_path):
    path = tmp_path / "main.cl"
    path.write_bytes(f"#define ANSWER (uchar)'é' // é\n{ANSWER}".encode("latin-1"))
    assert answer(cl.Program.from_file(context, path), queue) == 0xE9


def test_includes_are_found_in_awkward_folders(context, queue, tmp_path):
    files = {
        "my kernels/main.cl": '#include "sub/a.h"\n#include <c.h>\n#include "d.h"\n'
        '#include "e.h"\n#define ANSWER A + B + C + D + E\n' + ANSWER,
        "my kernels/sub/a.h": '#include "b.h"\n#define A 1',
        "my kernels/sub/b.h": "#define B 2",
        "naïve -DC=0 -w/b.h": "#error the header beside the file comes first",
        "naïve -DC=0 -w/c.h": "#define C 4",
        "by option/d.h": "#define D 8",
        "it's another/e.h": "#define E 16",
    }
    write(tmp_path, files)
    program = cl.Program.from_file(
        context,
        tmp_path / "my kernels/main.cl",
        include_dirs=tmp_path / "naïve -DC=0 -w",
        options=f'-I "{tmp_path / "by option"}" -I"{tmp_path}/it\'s another"',
    )
    assert answer(program, queue) == 31
    assert program.build_options.split() == ["-cl-kernel-arg-info"]


def test_includes_follow_the_preprocessors_rules(context, queue, tmp_path):
    main = """
        // #include "poison.h"
        /*
        #include "poison.h"
        */
        #if 0
        #include "once.h"
        #include "guarded.h"
        #include "absent.h"
        #endif
        #  include "once.h" /* a comment
            that goes on */
        #include "./once.h"
        #include \\
            "guarded.h"
        #include "guarded.h"
        #include "redo.h"
        #undef REDO_H
        #undef REDONE
        #include "redo.h"
        constant int ones[] = {
        #include "one.inc"
        #include "one.inc"
        };
        #define ANSWER once() + guarded() + REDONE + sizeof ones + 1000 * __LINE__
    """
    files = {
        "main.cl": main + ANSWER,
        "poison.h": "#error included from a comment",
        "once.h": '#pragma once\n#include "guarded.h"\nint once(void) { return 100; }',
        "guarded.h": '// top\n#ifndef G\n#define G\n#include "once.h"\n'
        "int guarded(void) { return 20; }\n#endif",
        "redo.h": "#if !defined(REDO_H)\n#define REDO_H\n#define REDONE 1\n#endif",
        "one.inc": "1,",
    }
    write(tmp_path, files)
    line, total = divmod(answer(cl.Program.from_file(context, tmp_path / "main.cl"), queue), 1000)
    assert total == 129
    assert line == main.count("\n") + 1 or context.devices[0].platform.name == "Oclgrind"


COMPUTED = {
    "main.cl": """
        #define STRING(x) #x
        #define NAME(x) STRING(x.h)
        #define PASTE(a, b) a##b
        #define NUMBERED(n) NAME(PASTE(sub/part, n))
        #define ANGLED <angled.h>
        #include HEADER
        #include NUMBERED(2)
        #include "sub/part2.h"
        #include ANGLED
        #define ANSWER CHOSEN + part() + NESTED + IN_FOLDER
        """
    + ANSWER,
    "../chosen.h": "#define CHOSEN 1",
    "sub/part2.h": '#pragma once\n#define IT "nested.h"\n#include IT\nint part(void) { return 2; }',
    "sub/nested.h": "#define NESTED 4",
    "nested.h": "#error the header beside the including file comes first",
    "angled.h": "#error the include folders come first",
    "../more/angled.h": "#define IN_FOLDER 8",
}


def test_computed_includes(context, queue, tmp_path):
    (tmp_path / "my kernels").mkdir()
    write(tmp_path / "my kernels", COMPUTED)
    (tmp_path / "my kernels/sub/nested.h").write_text("#define NESTED 4", encoding="utf-16")
    for header in ("../chosen.h", (tmp_path / "chosen.h").as_posix()):
        program = cl.Program.from_file(
            context,
            tmp_path / "my kernels/main.cl",
            defines={"HEADER": f'"{header}"'},
            include_dirs=tmp_path / "more",
        )
        assert answer(program, queue) == 15


def test_the_compiler_decides_which_headers_count(context, queue, tmp_path):
    files = {
        "main.cl": """
            #if __has_include("set.h") && !__has_include("absent.h") && __has_include(<next.h>)
            #include "set.h"
            #include <next.h>
            #endif
            #ifdef __cplusplus
            #include "host.hpp"
            #include "binary.o"
            #endif
            #include "has.h"
            #if !HAS("set.h") || HAS("absent.h")
            #error a macro asks as well
            #endif
            #include "fallback.h"
            #include "guarded.h"
            #define ANSWER SET + GUARDED + FIRST + SECOND
            """
        + ANSWER,
        "set.h": "#define SET 1",
        "first/has.h": "#define HAS(name) __has_include(name)",
        "host.hpp": 'auto glob = R"(\n kernels/*.cl\n)";',
        "binary.o": "\x7fELF\0\0\1",
        "fallback.h": '#ifndef M_PI_F\n#define M_PI_F 3.14f\n#include "guarded.h"\n#endif',
        "guarded.h": "#ifndef G\n#define G\n#define GUARDED 2\n#endif",
        "first/next.h": "#define FIRST 4\n#include_next <next.h>",
        "second/next.h": "#define SECOND 8",
    }
    folder = tmp_path / "my kernels"
    write(folder, files)
    folders = [folder / "first", folder / "second"]
    program = cl.Program.from_file(context, folder / "main.cl", include_dirs=folders)
    assert answer(program, queue) == 15


def test_a_directive_may_be_split_anywhere(context, queue, tmp_path):
    write(tmp_path, {"a.h": "typedef int whole;", "b.h": "#define ANSWER 4"})
    source = """#inc~lude "a.h"
        #import "b.h"
        kernel void answer(global whole *out) { *out = ANSWER; }
        /~* a comment */ #def~ine wh~ole float"""
    program = cl.Program(context, source.replace("~", "\\\n"), include_dirs=tmp_path)
    assert answer(program, queue) == 4
    assert program.kernels["answer"].parameters[0].dtype == np.int32


def test_an_edited_header_is_seen(context, queue, tmp_path, monkeypatch):
    monkeypatch.setenv("CLWRAP_NO_CACHE", "1")  # which leaves the driver's own cache
    write(tmp_path, {"main.cl": '#include "a.h"\n' + ANSWER, "a.h": '#include "b.h"'})
    for value in (1, 2):
        write(tmp_path, {"b.h": f"#define ANSWER {value}"})
        assert answer(cl.Program.from_file(context, tmp_path / "main.cl"), queue) == value


def test_file_names_the_users_file(context, queue, tmp_path):
    header = tmp_path / "my kernels" / "größe.h"
    body = "for (int i = 0; i < sizeof __FILE__; i++) out[i] = __FILE__[i];"
    write(tmp_path, {header: f"kernel void k(global uchar *out) {{ {body} }}"})
    out = np.zeros(1000, np.uint8)
    program = cl.Program(context, '#include "größe.h"', include_dirs=header.parent)
    program.kernels["k"].run(queue, 1, out)
    assert out.tobytes().rstrip(b"\0").decode() == header.as_posix()


def test_copies_of_headers_last_for_one_build(context, tmp_path, monkeypatch):
    write(tmp_path, {"good.h": "", "bad.h": "#error bad", "temporary files/other": ""})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary files"))
    cl.Program(context, '#include "good.h"', include_dirs=tmp_path)
    with pytest.raises(cl.BuildError, match=r"bad\.h:1:2: error: bad"):
        cl.Program(context, '#include "bad.h"', include_dirs=tmp_path)
    assert [path.name for path in (tmp_path / "temporary files").iterdir()] == ["other"]


def test_includes_need_no_writable_disk(context, queue, tmp_path, monkeypatch):
    files = {
        "main.cl": '#include "a.h"\nkernel void answer(global whole *out) { *out = ANSWER; }',
        "a.h": '#include "sub/b.h"\ntypedef int whole;',
        "sub/b.h": "#define ANSWER 6\n#ifdef FAIL\n#error bad\n#endif",
    }
    write(tmp_path, files)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a.h"))  # no folder can be made in it
    program = cl.Program.from_file(context, tmp_path / "main.cl")
    assert answer(program, queue) == 6
    assert program.kernels["answer"].parameters[0].dtype == np.int32
    with pytest.raises(cl.BuildError, match=r"sub.b\.h:3:2: error: bad"):
        cl.Program.from_file(context, tmp_path / "main.cl", defines={"FAIL": 1})


def test_clwraps_own_headers_are_found_last(context, queue, tmp_path, monkeypatch):
    files = {
        "own/clwrap/x.h": '#define N a\n#include "y.h"\n#undef N\n#define N b\n#include "y.h"',
        "own/clwrap/y.h": "int N(void) { return 1; }\n#define ANSWER a() * b()",
        "mine/clwrap/x.h": "#define ANSWER 2",
    }
    write(tmp_path, files)
    monkeypatch.setattr(include_search, "OWN_HEADERS", str(tmp_path / "own"))
    source = "#include <clwrap/x.h>\n" + ANSWER
    assert answer(cl.Program(context, source), queue) == 1
    assert answer(cl.Program(context, source, include_dirs=tmp_path / "mine"), queue) == 2


def test_many_headers_that_include_each_other(context, tmp_path):
    includes = "".join(f'#include "{n}.h"\n' for n in range(40))
    guarded = "#pragma OPENCL EXTENSION all : disable\n"
    guarded += "#ifndef H{0}\n#define H{0}\n{1}typedef int t{0};\n#endif"
    write(tmp_path, {f"{n}.h": guarded.format(n, includes) for n in range(40)})
    cl.Program(context, includes + "t0 first(t39 last);", include_dirs=[tmp_path])


def python_calls(job, count):
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        job(count)
    finally:
        sys.setprofile(None)
    return len(calls)


def test_ten_times_the_source_takes_ten_times_the_work(context, tmp_path, monkeypatch):
    monkeypatch.setenv("CLWRAP_NO_CACHE", "1")
    monkeypatch.setattr("clwrap._program.build.interruptibly", lambda call: call())
    monkeypatch.setattr("clwrap._program.layout.units.interruptibly", lambda call: call())
    header = """#pragma once
        #include "0.h"
        #define M{0} float
        #define DECLARE{0} typedef struct {{ t{0} x; }} s{0};
        typedef M{0} t{0};
        DECLARE{0}"""

    def job(count):
        write(tmp_path, {f"{n}.h": header.format(n) for n in range(count)})
        source = "".join(f'#include "{n}.h"\n' for n in range(count))
        program = cl.Program(context, source, include_dirs=tmp_path)
        assert all(program.dtype(f"t{n}") == program.dtype(f"s{n}")["x"] for n in range(count))

    few = min(python_calls(job, 5) for _ in range(2))  # the first also imports modules
    assert python_calls(job, 50) < 12 * few


def test_errors_name_the_file_and_line(context, tmp_path):
    files = {
        "main ü.cl": '#if 0\n#include "long.h"\n#endif\nfirst x;\n#include "bad.h"\nthird z;',
        "long.h": "\n" * 50,
        "bad.h": "#pragma once\n\nsecond y;",
    }
    write(tmp_path, files)
    with pytest.raises(cl.BuildError) as raised:
        cl.Program.from_file(context, tmp_path / "main ü.cl")
    for name, line, word in [
        ("main ü.cl", 4, "first"),
        ("bad.h", 3, "second"),
        ("main ü.cl", 6, "third"),
    ]:
        headline = f"{tmp_path / name}:{line}:1: error: unknown type name '{word}'"
        assert f"{headline}\n{line:5} | {word}" in str(raised.value)
        assert headline in raised.value.log


def test_missing_and_endless_includes(context, tmp_path):
    with pytest.raises(cl.BuildError, match=r"<source>:2:10: .*'absent\.h' file not found"):
        cl.Program(context, '\n#include "absent.h"')
    write(tmp_path, {"loop.h": '#include "loop.h"'})
    with pytest.raises(cl.BuildError, match="includes itself"):
        cl.Program.from_file(context, tmp_path / "loop.h")


def test_wrong_paths(context, tmp_path):
    with pytest.raises(FileNotFoundError):
        cl.Program.from_file(context, tmp_path / "absent.cl")
    with pytest.raises(TypeError, match="from_file"):
        cl.Program(context, tmp_path / "kernel.cl")
    (tmp_path / "kernel.bin").write_bytes(b"\x7fELF\2\1\0\0\1")
    with pytest.raises(ValueError, match="from_binary"):
        cl.Program.from_file(context, tmp_path / "kernel.bin")


def test_a_complex_dtype_as_a_define_is_a_vector_of_two(context, queue):
    source = "kernel void k(global T *z) { *z = z->yx; }"
    z = np.array([1 + 2j], np.complex64)
    cl.Program(context, source, defines={"T": z.dtype}).kernels["k"].run(queue, 1, z)
    assert z[0] == 2 + 1j


def test_defines(context, queue):
    source = """
    kernel void k(global long *whole, global T *real) {
        whole[0] = YES - NO; whole[1] = 1-NEGATIVE; whole[2] = SMALLEST; whole[3] = LARGEST >> 1;
        whole[4] = SQUARE(3); whole[5] = sizeof TEXT; whole[6] = EMPTY FLAG + SUM;
        real[0] = THIRD; real[1] = ENDLESS; real[2] = TINY;
    #ifdef INJECTED
        whole[0] = -1;
    #endif
    }"""
    defines = {
        "T": np.float32,
        "YES": True,
        "NO": np.False_,
        "NEGATIVE": -2,
        "SMALLEST": -(2**63),
        "LARGEST": 2**64 - 1,
        "SQUARE(x)": "((x) * (x))",
        "TEXT": '"a /* b"',
        "EMPTY": None,
        "THIRD": np.float32(1 / 3),
        "ENDLESS": -np.inf,
        "TINY": 1.2345678912345e-20,
        "UNUSED": "1 -DINJECTED",
    }
    program = cl.Program(context, source, defines=defines, options=["-D", "FLAG", "-DSUM=2 + 3"])
    whole, real = np.zeros(7, np.int64), np.zeros(3, np.float32)
    program.kernels["k"].run(queue, 1, whole, real)
    assert whole.tolist() == [1, 3, -(2**63), 2**63 - 1, 9, 7, 6]
    assert real.tolist() == np.float32([1 / 3, -np.inf, 1.2345678912345e-20]).tolist()


def test_an_item_may_hold_several_options(context, queue, tmp_path):
    write(tmp_path, {"it's -w here/a.h": "#define A 1", "more/b.h": "#define B 2"})
    options = [
        "-DFAST=1 -DN=4",
        "-cl-mad-enable -D DIFFERENCE=9 - 2 -cl-no-signed-zeros",
        "-DPOINTER=global int * -DUNUSED=1",
        "-DDELTA=5 -UDELTA -DDELTA=3",
        "-DPRODUCT=2 * -DELTA",
        f'-I "{tmp_path}/more" -DTEXT="a -DN=5"',
        f"-I{tmp_path}/it's -w here",
    ]
    source = """#include "a.h"
        #include "b.h"
        kernel void k(POINTER out) {
            out[0] = N; out[1] = DIFFERENCE; out[2] = PRODUCT; out[3] = sizeof TEXT; out[4] = A + B;
        }"""
    program, out = cl.Program(context, source, options=options), np.zeros(5, np.int32)
    program.kernels["k"].run(queue, 1, out)
    assert out.tolist() == [4, 7, -6, 8, 3]
    assert {"-cl-mad-enable", "-cl-no-signed-zeros"} < set(program.build_options.split())


def test_a_python_float_is_as_precise_as_the_device_allows(context, device, queue):
    program = cl.Program(context, ANSWER, defines={"ANSWER": "sizeof THIRD", "THIRD": 1 / 3})
    assert answer(program, queue) == (8 if "cl_khr_fp64" in device.extensions else 4)


@pytest.mark.parametrize(
    ("defines", "error"),
    [
        ({"N": "1\n#define M 2"}, ValueError),
        ({"N": "1 \\"}, ValueError),
        ({"N": "1 /* open"}, ValueError),
        ({"N -w": 1}, ValueError),
        ({"N=1": None}, ValueError),
        ({"N": 2**64}, OverflowError),
        ({"N": [1, 2]}, TypeError),
        ({"N": float}, TypeError),
        ({1: 1}, TypeError),
    ],
)
def test_a_define_cannot_become_something_else(context, defines, error):
    with pytest.raises(error):
        cl.Program(context, "", defines=defines)


def test_an_open_file_is_not_taken_for_a_list_of_its_lines(context, tmp_path):
    path = tmp_path / "nothing.cl"
    path.write_text("kernel void nothing(int unused) {}\n")
    for make in (cl.Program, cl.Program.from_file):
        with path.open() as file, pytest.raises(TypeError, match="TextIOWrapper"):
            make(context, file)


def test_an_error_inside_a_macro_or_after_line_shows_its_line(context):
    source = (
        '#define GET nope\n#line 1 "part"\nint a(void) { return 1; }\nint b(void) { return GET; }'
    )
    with pytest.raises(cl.BuildError, match=r"part:2:22: .*nope.*\n +2 \| int b"):
        cl.Program(context, source)
