"""Source files as people save them, includes, and macro definitions."""

import codecs

import numpy as np
import pytest

import clwrap as cl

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
    assert program.source.count("// café\n") == len(forms)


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


def test_a_computed_include_is_left_to_the_compiler(context, queue, tmp_path):
    write(tmp_path, {"main.cl": "#include HEADER\n" + ANSWER, "chosen.h": "#define ANSWER 5\n"})
    program = cl.Program.from_file(context, tmp_path / "main.cl", defines={"HEADER": '"chosen.h"'})
    assert answer(program, queue) == 5


def test_many_headers_that_include_each_other(context, tmp_path):
    includes = "".join(f'#include "{n}.h"\n' for n in range(40))
    guarded = "#ifndef H{0}\n#define H{0}\n{1}typedef int t{0};\n#endif"
    write(tmp_path, {f"{n}.h": guarded.format(n, includes) for n in range(40)})
    cl.Program(context, includes + "t0 first(t39 last);", include_dirs=[tmp_path])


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
