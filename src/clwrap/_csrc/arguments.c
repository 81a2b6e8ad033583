/* Reading a launch's arguments, by copies of the rules in _kernel/converters.py. */
#include "launch.h"

#include <float.h>
#include <math.h>

/* What configure_arguments() was given. */
static struct {
    PyTypeObject *bindable, *prepared, *linear_memory, *queue_memory, *argument, *float32, *integer;
} types;
static struct { PyMemberDescrObject *argument; } slots;
static struct { PyObject *argument, *view_argument; } names;

static int read_integer(char code, PyObject *value, Setting *setting) {
    long long number = PyLong_AsLongLong(value); /* this takes NumPy's integers too */
    if (number == -1 && PyErr_Occurred())
        return decline_number();
    switch (code) {
    case 'b': case 'B': setting->size = 1; setting->number.i8 = (int8_t)number; break;
    case 'h': case 'H': setting->size = 2; setting->number.i16 = (int16_t)number; break;
    case 'i': case 'I': setting->size = 4; setting->number.i32 = (int32_t)number; break;
    default: setting->size = 8; setting->number.i64 = number;
    }
    int is_unsigned = code < 'a', bits = (int)setting->size * 8;
    if (bits == 64)
        return !is_unsigned || number >= 0;
    long long low = is_unsigned ? 0 : -(1LL << (bits - 1));
    return number >= low && number < low + (1LL << bits);
}

static int read_real(char code, PyObject *value, Setting *setting) {
    double number = PyFloat_AsDouble(value);
    if (number == -1.0 && PyErr_Occurred())
        return decline_number();
    if (code == 'd') {
        setting->size = 8;
        setting->number.f64 = number;
        return 1;
    }
    if (fabs(number) > FLT_MAX && !isinf(number))
        return 0;
    setting->size = 4;
    setting->number.f32 = (float)number;
    return 1;
}

/* A new reference to an object's Argument, or to something else if it has none ready. */
static PyObject *argument_of(PyObject *value) {
    if (!PyObject_TypeCheck(value, types.bindable)) {
        int has_one = PyObject_TypeCheck(value, types.prepared);
        return has_one ? PyObject_GetAttr(value, names.argument) : NULL;
    }
    PyObject *argument = GET(value, argument);
    if (argument != Py_None)
        return argument;
    Py_DECREF(argument);
    return new_buffer_argument(value);
}

/* The same, for an ARRAY parameter. */
static PyObject *view_argument_of(PyObject *value) {
    int has_one = PyObject_TypeCheck(value, types.linear_memory) ||
                  PyObject_TypeCheck(value, types.queue_memory);
    return has_one ? PyObject_GetAttr(value, names.view_argument) : NULL;
}

static int read_object(const Plan *plan, Call *call, Py_ssize_t index, PyObject *argument) {
    hold(call, argument);
    if (argument == NULL || !Py_IS_TYPE(argument, types.argument) ||
        PyTuple_GET_ITEM(argument, ARGUMENT_IS_SVM) != Py_False ||
        PyDict_GET_SIZE(PyTuple_GET_ITEM(argument, ARGUMENT_MAPPED)) != 0)
        return 0;
    PyObject *guard = PyTuple_GET_ITEM(argument, ARGUMENT_GUARD);
    if (guard != Py_None && guard != call->state)
        return 0;
    PyObject *borrowed = PyTuple_GET_ITEM(argument, ARGUMENT_BORROWED);
    if (borrowed != Py_None && PySet_Add(PyTuple_GET_ITEM(call->path, PATH_BORROWED), borrowed) < 0)
        return 0;
    Setting *setting = &call->settings[index];
    PyObject *accepted = PyTuple_GET_ITEM(plan->accepted, index);
    PyObject *data = PyTuple_GET_ITEM(argument, ARGUMENT_DATA);
    setting->serial = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(argument, ARGUMENT_SERIAL));
    if (setting->serial != plan->current[index].serial &&
        PySet_Contains(accepted, PyTuple_GET_ITEM(argument, ARGUMENT_KIND)) != 1)
        return 0;
    Py_ssize_t size = PyLong_AsSsize_t(PyTuple_GET_ITEM(argument, ARGUMENT_SIZE));
    if (size < 0 || (data == Py_None && size > plan->free_local - call->local_bytes))
        return decline_number();
    setting->size = (size_t)size;
    call->data[index] = data == Py_None ? NULL : PyBytes_AS_STRING(data);
    call->local_bytes += data == Py_None ? size : 0;
    return 1;
}

int read_argument(const Plan *plan, Call *call, Py_ssize_t index, PyObject *value) {
    char code = PyBytes_AS_STRING(plan->codes)[index];
    Setting *setting = &call->settings[index];
    *setting = (Setting){.number.i64 = 0};
    call->data[index] = &setting->number;
    switch (code) {
    case 'a':
        return read_object(plan, call, index, view_argument_of(value));
    case 'p':
        if (value != Py_None)
            break;
        setting->size = sizeof(void *);
        return 1;
    case 'f': case 'd':
        if (PyFloat_Check(value) || PyLong_CheckExact(value) || Py_IS_TYPE(value, types.float32))
            return read_real(code, value, setting);
        break;
    case 'b': case 'B': case 'h': case 'H': case 'i': case 'I': case 'q': case 'Q':
        if (PyLong_Check(value) || PyObject_TypeCheck(value, types.integer))
            return read_integer(code, value, setting);
    }
    return read_object(plan, call, index, argument_of(value));
}

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "(OOOOOOO)O", &types.bindable, &types.prepared,
                          &types.linear_memory, &types.queue_memory, &types.argument,
                          &types.float32, &types.integer, &slots.argument))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"configure_arguments", configure, METH_VARARGS, NULL}, {NULL}};

int add_arguments(PyObject *module) {
    if ((names.argument = PyUnicode_InternFromString("_argument")) == NULL ||
        (names.view_argument = PyUnicode_InternFromString("_view_argument")) == NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
