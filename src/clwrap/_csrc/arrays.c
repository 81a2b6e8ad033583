/* The twin of new_array in array/_core/array.py and of MemoryPool.take, for a spare block. */
#include "speedups.h"

/* What configure_arrays() was given. */
static PyTypeObject *array_class, *layout_class;
static PyObject *in_python, *pop_name, *append_name;
static struct {
    PyMemberDescrObject *layout, *block, *values; /* an Array's */
    PyMemberDescrObject *spare, *size_class, *nbytes; /* a Layout's */
    PyMemberDescrObject *notes, *is_watched, *used; /* a Storage's */
} slots;

/* A block that goes back to its free list when it is dropped, or NULL if there is none. */
static Handle *claim(PyObject *layout) {
    PyObject *spare = GET(layout, spare), *size_class = GET(layout, size_class);
    PyObject *list = PyObject_GetItem(spare, size_class);
    PyObject *retire = list == NULL ? NULL : PyObject_GetAttr(list, append_name);
    Handle *block = retire == NULL ? NULL : (Handle *)PyObject_CallMethodNoArgs(list, pop_name);
    if (block != NULL)
        Py_XSETREF(block->retire, Py_NewRef(retire));
    Py_XDECREF(retire);
    Py_XDECREF(list);
    Py_DECREF(size_class);
    Py_DECREF(spare);
    return block;
}

static PyObject *new_array(PyObject *module, PyObject *layout) {
    Handle *block = Py_IS_TYPE(layout, layout_class) ? claim(layout) : NULL;
    if (block == NULL) {
        PyErr_Clear();
        return PyObject_CallOneArg(in_python, layout);
    }
    PyObject *nbytes = GET(layout, nbytes), *values = Py_BuildValue("(Oi)", block->owner, 0);
    PyObject *array = values == NULL ? NULL : array_class->tp_alloc(array_class, 0);
    if (array != NULL) {
        SET(block->owner, notes, Py_None);
        SET(block->owner, is_watched, Py_False);
        SET(block->owner, used, nbytes);
        SET(array, layout, layout);
        SET(array, block, (PyObject *)block);
        SET(array, values, values);
    }
    Py_XDECREF(values);
    Py_DECREF(nbytes);
    Py_DECREF((PyObject *)block);
    return array;
}

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "O(OO)(OOO)(OOO)(OOO)", &in_python, &array_class, &layout_class,
                          &slots.layout, &slots.block, &slots.values, &slots.spare,
                          &slots.size_class, &slots.nbytes, &slots.notes, &slots.is_watched,
                          &slots.used))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"configure_arrays", configure, METH_VARARGS, NULL},
    {"new_array", new_array, METH_O, NULL},
    {NULL},
};

int add_arrays(PyObject *module) {
    if ((pop_name = PyUnicode_InternFromString("pop")) == NULL ||
        (append_name = PyUnicode_InternFromString("append")) == NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
