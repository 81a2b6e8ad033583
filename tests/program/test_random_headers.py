"""Random trees of headers give the same values and parameter types as the system's C compiler."""

import random
import shutil
import subprocess

import numpy as np
import pytest

import clwrap as cl

COMPILER = shutil.which("cc")
DTYPES = {"short": "i2", "unsigned char": "u1", "int": "i4", "unsigned int": "u4", "float": "f4"}
FOLDERS = ["my kernels", "my kernels/sub", "more é"]  # the last is the include folder
HEADERS = ["a.h", "b.h", "c.h", "d.h"]

# For the C compiler, REPORT prints a line when the program starts. For the device, it is nothing.
PRELUDE = f"""
#ifdef __OPENCL_VERSION__
#define REPORT(...)
#else
int printf(const char *, ...);
#define kernel
#define global
#define REPORT(id, ...) __attribute__((constructor)) static void id(void) {{ printf(__VA_ARGS__); }}
#define DTYPE(x) _Generic(x, {", ".join(f'{name}: "{code}"' for name, code in DTYPES.items())})
#endif
#define STRING(x) #x
#define FIELD(type, name) type name;
#define M int
#define V0 0
#define V1 0
"""


class Tree:
    """Writes files that are valid whichever branches are taken, and however often."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        self.choose = self.random.choice
        self.files = {
            f"{folder}/{name}": self.header(rank)
            for folder in FOLDERS
            for rank, name in enumerate(HEADERS)
            if folder == FOLDERS[-1] or self.random.random() < 0.6
        }
        parts = [
            f"#undef G{self.random.randrange(self.count)}\n{self.block(HEADERS)}" for _ in range(6)
        ]
        stores = [f"#ifdef SEEN{n}\nout[{n}] = value{n};\n#endif" for n in range(self.count + 1)]
        parts += ["kernel void values(global unsigned *out) {", *stores, "}"]
        self.files["my kernels/main.cl"] = PRELUDE + "\n".join(parts)

    def number(self):
        self.count += 1
        return self.count

    def header(self, rank):
        n, later = self.number(), HEADERS[rank + 1 :]
        match self.random.randrange(4):
            case 0:
                return f"#ifndef G{n}\n#define G{n}\n{self.block(HEADERS)}\n#endif"
            case 1:
                return f"#pragma once\n// {n}\n{self.block(HEADERS)}"
            case 2:  # it only looks like a guard
                return f"#ifndef V0\n#define V0 3\n{self.block(later)}\n#endif"
        return self.block(later)

    def block(self, headers, depth=0):
        return "\n".join(self.statement(headers, depth) for _ in range(6 - 2 * depth))

    def condition(self):
        value, name = f"V{self.random.randrange(2)}", self.choose(HEADERS)
        tests = [f"{value} % 2", f"{value} < 5", f"defined {self.alias()}", "0"]
        return self.choose([*tests, f'__has_include("sub/{name}")', f'__has_include("../{name}")'])

    def alias(self):
        return f"t{self.random.randrange(6)}"

    def statement(self, headers, depth):
        kind = self.choose(["if", "include", "include", "define", "typedef", "kernel", "struct"])
        if kind == "if" and depth < 2:
            first, second = (self.block(headers, depth + 1) for _ in range(2))
            return f"#if {self.condition()}\n{first}\n#else\n{second}\n#endif"
        if kind == "include" and headers:
            return self.include(self.choose(headers))
        if kind == "define":
            return self.definition()
        if kind == "typedef":
            name = self.alias()
            return self.once(name, lambda base: f"#undef {name}\ntypedef {base} {name};")
        n = self.number()
        return self.once(
            n, lambda base: (self.struct if kind == "struct" else self.kernel)(n, base)
        )

    def include(self, name):
        written = self.choose([f'"{name}"', f"<{name}>"])
        optional = f'"{self.choose(["sub/", "../"])}{name}"'
        return self.choose(
            [
                *[f"#include {written}"] * 3,
                f"#undef HEADER\n#define HEADER {written}\n#include HEADER",
                f"#include STRING({name})",
                f"#if __has_include({optional})\n#include {optional}\n#endif",
            ]
        )

    def definition(self):
        values = [(f"V{n}", self.random.randrange(10)) for n in range(2)]
        types = [(name, self.choose([*DTYPES])) for name in ("M", f"t{self.random.randrange(3)}")]
        name, text = self.choose([*values, *types])
        return f"#undef {name}\n#define {name} {text}"

    def once(self, name, declare):
        """A declaration that counts the first time it is reached, if the type it uses exists."""
        alias, inner = self.alias(), f"\n#if {self.condition()}\nunsigned\n#endif\nint"
        base = self.choose([self.choose([*DTYPES]), "M", inner, alias, alias])
        if base == alias != name:
            condition = f"!defined DONE{name} && defined DONE{alias}"
        else:
            condition, base = f"!defined DONE{name}", "M" if base == alias else base
        return f"#if {condition}\n#define DONE{name}\n{declare(base)}\n#endif"

    def kernel(self, n, base):
        return f"""typedef {base} like{n};
            kernel void k{n}({base} x, global {base} *p) {{}}
            #define SEEN{n}
            enum {{ value{n} = 1 + V0 + 10 * V1 + 100 * __LINE__ }};
            REPORT(r{n}, "kernel {n} %s %d\\n", DTYPE((like{n})0), value{n})"""

    def struct(self, n, base):
        def report(field):
            described = f"DTYPE(*((S{n} *)0)->{field}), __builtin_offsetof(S{n}, {field})"
            sizes = f"sizeof ((S{n} *)0)->{field}, sizeof(S{n})"
            return (
                f'REPORT({field}{n}, "field {n} {field} %s %zu %zu %zu\\n", {described}, {sizes})'
            )

        condition = self.condition()
        optional = self.choose(["", f"#if {condition}\nFIELD(M, c[3])\n#endif"])
        return f"""typedef struct {{ unsigned char a[1 + V0];
            {optional}
            {base} b[2]; }} S{n};
            kernel void k{n}(global S{n} *p) {{}}
            {report("a")} {report("b")}
            #if {condition if optional else 0}
            {report("c")}
            #endif"""


@pytest.mark.skipif(COMPILER is None, reason="a C compiler is not installed")
@pytest.mark.parametrize("seed", range(5))
def test_the_device_and_the_c_compiler_agree(context, queue, tmp_path, seed):
    tree = Tree(seed)
    for name, text in tree.files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    main, folder, oracle = tmp_path / "my kernels/main.cl", tmp_path / FOLDERS[-1], tmp_path / "c"
    command = [COMPILER, "-w", "-xc", "-include", main, "-I", folder, "-o", oracle, "-"]
    subprocess.run(command, input=b"int main(void) { return 0; }", check=True, timeout=60)
    expected_values, expected_types, fields = np.zeros(tree.count + 1, np.uint32), {}, {}
    for line in subprocess.check_output(oracle, text=True, timeout=60).splitlines():
        match line.split():
            case ["kernel", n, code, value]:
                expected_types[f"k{n}"], expected_values[int(n)] = [np.dtype(code)] * 2, int(value)
            case ["field", n, name, code, offset, nbytes, size]:
                dtype = np.dtype((code, (int(nbytes) // np.dtype(code).itemsize,)))
                fields.setdefault(n, []).append((int(offset), name, dtype))
                layout = zip(*sorted(fields[n]), strict=True)
                layout = dict(zip(["offsets", "names", "formats"], layout, strict=True))
                expected_types[f"k{n}"] = [np.dtype(layout | {"itemsize": int(size)})]

    kernels = dict(cl.Program.from_file(context, main, include_dirs=folder).kernels)
    values = np.zeros_like(expected_values)
    kernels.pop("values").run(queue, 1, values)
    assert values.tolist() == expected_values.tolist()
    assert {name: [x.dtype for x in k.parameters] for name, k in kernels.items()} == expected_types
