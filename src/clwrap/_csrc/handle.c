/* The twin of Handle in _driver/handle.py, which says what the fields mean. */
#include "speedups.h"

volatile int stopped;

static PyObject *report_failure;
static unsigned long main_thread;

PyObject *new_handle(void *ptr, Release function, PyObject *owner, PyObject *retire) {
    Handle *self = PyObject_New(Handle, &handle_type);
    if (self != NULL) {
        self->ptr = (uintptr_t)ptr;
        self->function = function;
        self->release = NULL;
        self->owner = Py_XNewRef(owner);
        self->retire = retire == Py_None ? NULL : Py_XNewRef(retire);
    }
    return (PyObject *)self;
}

static PyObject *given(PyObject *const *args, Py_ssize_t count, Py_ssize_t index) {
    return index < count && args[index] != Py_None ? args[index] : NULL;
}

/* Handle(ptr, release, owner=None, retire=None) */
static PyObject *handle_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *names) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (count < 2 || count > 4 || names != NULL)
        return PyErr_Format(PyExc_TypeError, "Handle takes 2 to 4 positional arguments");
    void *ptr = PyLong_AsVoidPtr(args[0]);
    void *function = PyLong_Check(args[1]) ? PyLong_AsVoidPtr(args[1]) : NULL;
    if (PyErr_Occurred())
        return NULL;
    PyObject *owner = given(args, count, 2), *retire = given(args, count, 3);
    PyObject *self = new_handle(ptr, (Release)function, owner, retire);
    if (self != NULL)
        ((Handle *)self)->release = Py_XNewRef(given(args, count, 1));
    return self;
}

static int raise_now(void *error) {
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)error), error);
    Py_DECREF((PyObject *)error);
    return -1;
}

/* Calls Python from a destructor, and takes over `arguments`. On the main thread, an exception is
 * a signal handler's. A destructor cannot raise it, so the interpreter does at its next check.
 * With `must_end`, an interrupted call is made again. */
static void call_python(PyObject *function, PyObject *arguments, int must_end) {
    PyObject *pending[3], *type, *error, *traceback;
    PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
    PyObject *result = arguments == NULL ? NULL : PyObject_Call(function, arguments, NULL);
    if (result == NULL && PyErr_Occurred() && PyThread_get_thread_ident() == main_thread) {
        PyErr_Fetch(&type, &error, &traceback);
        PyErr_NormalizeException(&type, &error, &traceback);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
        if (must_end && arguments != NULL && !(result = PyObject_Call(function, arguments, NULL))) {
            PyErr_Clear();
            arguments = NULL; /* a leak, since a command may still use what they hold */
        }
        if (Py_AddPendingCall(raise_now, error) < 0)
            Py_DECREF(error);
    } else if (PyErr_Occurred())
        PyErr_WriteUnraisable(function);
    Py_XDECREF(result);
    Py_XDECREF(arguments);
    PyErr_Restore(pending[0], pending[1], pending[2]);
}

static void pass_to_retire(Handle *self) {
    void *ptr = (void *)(uintptr_t)self->ptr;
    Handle *heir = (Handle *)new_handle(ptr, self->function, self->owner, NULL);
    if (heir != NULL) {
        heir->release = Py_XNewRef(self->release);
        call_python(self->retire, PyTuple_Pack(1, heir), 1);
        Py_DECREF(heir);
    }
}

static void handle_dealloc(Handle *self) {
    if (self->retire == Py_None) /* as Python has set it */
        Py_CLEAR(self->retire);
    if (stopped) {
        if (self->retire != NULL)
            self->owner = NULL; /* it may be host memory that a command still uses */
    } else if (self->retire != NULL)
        pass_to_retire(self);
    else if (self->function != NULL) {
        int32_t code;
        Py_BEGIN_ALLOW_THREADS
        code = self->function((void *)(uintptr_t)self->ptr);
        Py_END_ALLOW_THREADS
        unsigned long long address = (uintptr_t)self->function;
        if (code != 0)
            call_python(report_failure, Py_BuildValue("(KKi)", address, self->ptr, code), 0);
    } else if (self->release != NULL)
        call_python(self->release, Py_BuildValue("(K)", self->ptr), 0);
    Py_XDECREF(self->retire);
    Py_XDECREF(self->release);
    Py_XDECREF(self->owner);
    PyObject_Free(self);
}

static PyObject *handle_as_int(Handle *self) { return PyLong_FromUnsignedLongLong(self->ptr); }

static PyNumberMethods handle_number = {.nb_int = (unaryfunc)handle_as_int,
                                        .nb_index = (unaryfunc)handle_as_int};
static PyMemberDef handle_members[] = {
    {"ptr", T_ULONGLONG, offsetof(Handle, ptr), READONLY, NULL},
    {"release", T_OBJECT, offsetof(Handle, release), READONLY, NULL},
    {"owner", T_OBJECT, offsetof(Handle, owner), 0, NULL},
    {"retire", T_OBJECT, offsetof(Handle, retire), 0, NULL},
    {NULL},
};
PyTypeObject handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "clwrap._speedups.Handle",
    .tp_basicsize = sizeof(Handle),
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_as_number = &handle_number,
    .tp_members = handle_members,
    .tp_vectorcall = handle_call,
};

/* configure_handles(report_failure, main_thread) */
static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "Ok", &report_failure, &main_thread))
        return NULL;
    Py_INCREF(report_failure);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"configure_handles", configure, METH_VARARGS, NULL}, {NULL}};

int add_handles(PyObject *module) {
    if (PyModule_AddType(module, &handle_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
