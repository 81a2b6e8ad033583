/* The optional C module: the commonest calls, without the interpreter's overhead. */
#include "speedups.h"

typedef int32_t(CL_CALL *Transfer)(void *, void *, uint32_t, size_t, size_t, void *, uint32_t,
                                   void *const *, void **);

/* transfer(function, queue, buffer, offset, host, upload): the twin of _blocking_transfer in
 * _driver/api.py. */
static PyObject *transfer(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    void *function = PyLong_AsVoidPtr(args[0]), *queue = PyLong_AsVoidPtr(args[1]);
    void *buffer = PyLong_AsVoidPtr(args[2]);
    size_t offset = PyLong_AsSize_t(args[3]);
    Py_buffer host;
    int32_t code;
    if (PyErr_Occurred() ||
        PyObject_GetBuffer(args[4], &host, args[5] == Py_True ? PyBUF_SIMPLE : PyBUF_WRITABLE) < 0)
        return NULL;
    Py_BEGIN_ALLOW_THREADS
    code = ((Transfer)function)(queue, buffer, 1, offset, host.len, host.buf, 0, NULL, NULL);
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&host);
    return PyLong_FromLong(code);
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    stopped = 1;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"transfer", (PyCFunction)(void (*)(void))transfer, METH_FASTCALL, NULL},
    {"stop", stop, METH_NOARGS, NULL},
    {NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_speedups", NULL, -1, functions};

PyMODINIT_FUNC PyInit__speedups(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || add_handles(module) < 0 || add_events(module) < 0 ||
        add_buffers(module) < 0 || add_arrays(module) < 0 || add_arguments(module) < 0 ||
        add_launch(module) < 0 || add_calls(module) < 0)
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module != NULL)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
