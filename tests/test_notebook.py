"""`%%opencl`, HTML tables and completions: in a real Jupyter kernel, where that matters."""

import os
import pickle
import re
import sys
import tempfile
import textwrap
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ints

import clwrap as cl

MARKUP = "<b>&amp;$x$</b>"
TIMEOUT = 60


def cells_of(html):
    table = ElementTree.fromstring(html)
    assert {each.tag for each in table.iter()} <= {"table", "thead", "tbody", "tr", "th", "td"}
    assert "mathjax_ignore" in table.get("class")
    return [[cell.text or "" for cell in row] for row in table.iter("tr")]


def test_devices_are_a_table_and_still_a_list(device):
    devices = cl.devices()
    headings, *rows = cells_of(devices._repr_html_())
    assert [row[0] for row in rows] == [each.name for each in devices]
    _, row = cells_of(device._repr_html_())
    assert row in rows
    assert row[headings.index("compute units")] == str(device.max_compute_units)
    assert repr(devices) == repr(list(devices))
    assert type(pickle.loads(pickle.dumps(devices))) is list


def test_a_devices_name_stays_text(device, monkeypatch):
    monkeypatch.setattr(cl.Device, "name", MARKUP, raising=False)
    monkeypatch.delitem(vars(device), "name", raising=False)  # an answer that it has kept
    assert cells_of(device._repr_html_())[1][0] == MARKUP


def test_a_trace_shows_its_summary(context, kernels):
    with cl.trace() as trace, cl.CommandQueue(context) as queue:
        kernels["add"](queue, 8, ints(context), 1)
    headings, row = cells_of(trace._repr_html_())
    assert headings[:2] == ["command", "calls"]
    assert row[:2] == ["add", "1"]
    assert " ".join(row).split() == trace.summary().splitlines()[1].split()


def test_clwrap_does_not_import_ipython(run_python):
    run_python("import sys, clwrap._notebook; assert 'IPython' not in sys.modules")


class Notebook:
    def __init__(self, client):
        self.client = client

    def run(self, cell):
        """What a cell shows, by its MIME type. "error" is its exception's name and message."""
        shown = {}

        def collect(message):
            content = message["content"]
            shown.update(content.get("data", {}))
            if message["msg_type"] == "error":
                shown["error"] = f"{content['ename']}: {content['evalue']}"
            elif message["msg_type"] == "stream":
                shown[content["name"]] = shown.get(content["name"], "") + content["text"]

        text = textwrap.dedent(cell).lstrip("\n")
        self.client.execute_interactive(text, output_hook=collect, timeout=TIMEOUT)
        return shown

    def completions(self, text):
        return self.client.complete(text, reply=True, timeout=TIMEOUT)["content"]["matches"]


@pytest.fixture(scope="module")
def notebook(device_query):
    pytest.importorskip("ipykernel")
    jupyter_client = pytest.importorskip("jupyter_client")
    # pytest's own folders can have paths that are too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        sockets = {"transport": "ipc", "ip": os.path.join(folder, "socket")}
        manager = jupyter_client.KernelManager(
            connection_file=os.path.join(folder, "connection.json"),
            # With no folders to search, the kernel is this Python's own.
            kernel_spec_manager=jupyter_client.kernelspec.KernelSpecManager(kernel_dirs=[]),
            **({} if sys.platform == "win32" else sockets),
        )
        environment = {**os.environ, "CLWRAP_DEVICE": device_query, "IPYTHONDIR": folder}
        manager.start_kernel(env=environment, cwd=folder)
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(TIMEOUT)
            notebook = Notebook(client)
            start = "%load_ext clwrap\nimport clwrap as cl, clwrap.array as xp"
            assert notebook.run(start) == {}
            yield notebook
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


@pytest.mark.slow
class TestInJupyter:
    def test_a_cell_defines_its_kernels_for_arrays(self, notebook):
        cell = """
            %%opencl
            kernel void twice(global int *x) { x[get_global_id(0)] *= FACTOR; }
            kernel void one_more(global int *x) { x[get_global_id(0)] += 1; }
        """
        use = """
            x = xp.arange(3, dtype=xp.int32)
            twice(x.device, 3, x), one_more(x.device, 3, x)
            x.tolist()
        """
        for factor, expected in [("2", "[1, 3, 5]"), ("3", "[1, 4, 7]")]:  # an edit replaces them
            assert notebook.run(cell.replace("FACTOR", factor)) == {}
            assert notebook.run(use) == {"text/plain": expected}

    @pytest.mark.parametrize("name", ["context", "queue"])
    def test_the_first_line_has_a_context_and_options(self, notebook, name):
        notebook.run("context = cl.Context(); queue = cl.CommandQueue(context); n = 7")
        cell = f"%%opencl {name} -D N=$n\nkernel void put(global int *x) {{ *x = N; }}"
        assert notebook.run(cell) == {}
        use = "x = cl.Buffer(context, 1, 'i4'); put(queue, 1, x); x.read(queue).tolist()"
        assert notebook.run(use) == {"text/plain": "[7]"}

    def test_a_build_error_shows_the_cells_own_line(self, notebook):
        shown = notebook.run("%%opencl\n\nkernel void broken(global int *x) {\n  *x = missing;\n}")
        assert re.search(r"BuildError: (?s:.*)<cell>:4:8: error: .*missing", shown["error"])
        assert "4 |   *x = missing;" in shown["error"]
        assert "NameError" in notebook.run("broken")["error"]

    @pytest.mark.parametrize(
        ("cell", "error"),
        [
            ("%%opencl nothing\nkernel void f() {}", "NameError: .*'nothing' is not defined"),
            ("%%opencl xp\nkernel void f() {}", "TypeError: .*'xp' is a module"),
            ("%%opencl xp.pi\nkernel void f() {}", "TypeError: .*'xp.pi' is a float"),
            ("%%opencl\ntypedef int number;", "ValueError: the cell has no kernel"),
            ("%%opencl\nkernel void lambda(global int *x) {}", "ValueError: .*Python keyword"),
        ],
    )
    def test_mistakes(self, notebook, cell, error):
        assert re.match(error, notebook.run(cell)["error"])

    def test_the_magic_has_help(self, notebook):
        reply = notebook.client.inspect("%%opencl", reply=True, timeout=TIMEOUT)
        assert "%%opencl [NAME] [OPTIONS]" in reply["content"]["data"]["text/plain"]

    @pytest.mark.parametrize("owner", ["", "program."])
    def test_names_of_kernels_complete(self, notebook, owner):
        source = "kernel void first(global int *x) {} kernel void second(global int *x) {}"
        notebook.run(f"program = cl.Program(cl.Context(), {source!r}); kernels = program.kernels")
        assert notebook.completions(f'{owner}kernels["') == ["first", "second"]
        assert notebook.completions(f'{owner}kernels["s') == ["second"]

    def test_tables(self, notebook, device):
        assert device.name in np.array(cells_of(notebook.run("cl.devices()")["text/html"]))[:, 0]
        assert cells_of(notebook.run("cl.select_device()")["text/html"])[1][0] == device.name
        shown = notebook.run("with cl.trace() as trace:\n    xp.arange(4).read()\ntrace")
        assert "read" in [row[0] for row in cells_of(shown["text/html"])]
