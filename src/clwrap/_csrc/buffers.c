/* Making plain buffers, their slices and their kernel arguments without the interpreter.
 *
 * Each function sets what the Python code in _memory/ would, and leaves any other case to it.
 */
#include "speedups.h"

#define CL_BUFFER_CREATE_TYPE_REGION 0x1220
#define MAX_AXES 8

typedef void *(CL_CALL *CreateBuffer)(void *, uint64_t, size_t, void *, int32_t *);
typedef void *(CL_CALL *CreateSubBuffer)(void *, uint64_t, uint32_t, const void *, int32_t *);

/* Positions in the named tuple Recipe, of _memory/recipes.py. */
enum { RECIPE_DTYPE, RECIPE_ITEMSIZE, RECIPE_KINDS, RECIPE_MOST_BYTES, RECIPE_MOST_CONSTANT_BYTES,
       RECIPE_SLICE_ALIGNMENT, RECIPE_CREATE, RECIPE_CREATE_SLICE, RECIPE_RELEASE, RECIPE_RETIRE,
       RECIPE_API };
#define FIELD(recipe, name) PyTuple_GET_ITEM(recipe, RECIPE_##name)
#define NUMBER(recipe, name) PyLong_AsSsize_t(FIELD(recipe, name))
#define ADDRESS(recipe, name) PyLong_AsVoidPtr(FIELD(recipe, name))

/* What configure_buffers() was given. */
static struct { PyTypeObject *buffer, *context, *weak_key, *argument; } types;
static struct {
    PyMemberDescrObject *handle, *api, *ptr, *children, *context, *argument;
    PyMemberDescrObject *shape, *dtype, *nbytes, *mapped, *base, *offset, *recipe, *sub_buffer;
} slots;
static PyObject *serials, *crowded;
static struct { PyObject *handle, *children, *recipes, *pop; } names;

/* These slots do not change once a buffer has been made, so a borrowed reference is safe. */
static PyObject *borrow(PyObject *value) {
    Py_XDECREF(value);
    return value;
}
#define FIXED(object, slot) borrow(GET(object, slot))
#define SET_NEW(object, slot, value)                                                               \
    do {                                                                                           \
        PyObject *made = (value);                                                                  \
        if (made != NULL)                                                                          \
            SET(object, slot, made);                                                               \
        Py_XDECREF(made);                                                                          \
    } while (0)

/* The twin of Resource._adopt. Returns 0 if the parent has been closed meanwhile. */
static int adopt(PyObject *parent, PyObject *child) {
    PyObject *children = PyObject_GetAttr(parent, names.children);
    PyObject *pop = children == NULL ? NULL : PyObject_GetAttr(children, names.pop);
    PyObject *key = pop == NULL ? NULL
                                : PyObject_CallFunctionObjArgs((PyObject *)types.weak_key, child,
                                                               pop, NULL);
    int is_listed = key != NULL && PyDict_SetItem(children, key, Py_None) == 0;
    PyObject *handle = is_listed ? PyObject_GetAttr(parent, names.handle) : NULL;
    int is_open = handle != NULL && handle != Py_None;
    Py_XDECREF(handle);
    Py_XDECREF(key);
    Py_XDECREF(pop);
    Py_XDECREF(children);
    return is_open;
}

/* The twin of Memory._start. `base` is None for a buffer that owns its memory. */
static int start(PyObject *self, PyObject *context, PyObject *base, PyObject *recipe,
                 PyObject *handle, PyObject *shape, Py_ssize_t offset, Py_ssize_t nbytes) {
    SET(self, context, context);
    SET(self, base, base);
    SET(self, recipe, recipe);
    SET(self, api, FIELD(recipe, API));
    SET(self, dtype, FIELD(recipe, DTYPE));
    SET(self, shape, shape);
    SET(self, argument, Py_None);
    SET(self, sub_buffer, Py_None);
    SET(self, handle, handle);
    SET_NEW(self, ptr, PyLong_FromUnsignedLongLong(((Handle *)handle)->ptr));
    SET_NEW(self, offset, PyLong_FromSsize_t(offset));
    SET_NEW(self, nbytes, PyLong_FromSsize_t(nbytes));
    SET_NEW(self, children, PyDict_New());
    SET_NEW(self, mapped, base == Py_None ? PyDict_New() : GET(base, mapped));
    return !PyErr_Occurred() && adopt(base == Py_None ? context : base, self);
}

/* The bytes of a tuple of positive integers, or 0 for any other shape or for too many bytes. */
static Py_ssize_t size_of(PyObject *shape, PyObject *recipe) {
    Py_ssize_t nbytes = NUMBER(recipe, ITEMSIZE), most = NUMBER(recipe, MOST_BYTES);
    if (!PyTuple_CheckExact(shape) || PyTuple_GET_SIZE(shape) > MAX_AXES)
        return 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(shape); i++) {
        PyObject *item = PyTuple_GET_ITEM(shape, i);
        Py_ssize_t length = PyLong_CheckExact(item) ? PyNumber_AsSsize_t(item, NULL) : 0;
        if (length <= 0 || length > most / nbytes)
            return 0;
        nbytes *= length;
    }
    return nbytes;
}

static PyObject *allocate(PyObject *self, PyObject *context, PyObject *recipe, PyObject *shape) {
    Py_ssize_t nbytes = size_of(shape, recipe);
    PyObject *owner = PyObject_GetAttr(context, names.handle), *handle = NULL;
    int32_t code = 0;
    if (nbytes > 0 && owner != NULL && Py_IS_TYPE(owner, &handle_type)) {
        CreateBuffer create = (CreateBuffer)ADDRESS(recipe, CREATE);
        void *ptr;
        Py_BEGIN_ALLOW_THREADS
        ptr = create((void *)(uintptr_t)((Handle *)owner)->ptr, 0, (size_t)nbytes, NULL, &code);
        Py_END_ALLOW_THREADS
        Release release = (Release)ADDRESS(recipe, RELEASE);
        if (code == 0)
            handle = new_handle(ptr, release, owner, FIELD(recipe, RETIRE));
    }
    int is_done = handle != NULL && start(self, context, Py_None, recipe, handle, shape, 0, nbytes);
    Py_XDECREF(handle);
    Py_XDECREF(owner);
    if (PyErr_Occurred())
        return NULL;
    return is_done || code != 0 ? PyLong_FromLong(code) : Py_NewRef(Py_None);
}

/* start_buffer(buffer, context, shape, dtype): OpenCL's error code, or None if it did not try. */
static PyObject *start_buffer(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (stopped || !Py_IS_TYPE(args[1], types.context) || PySet_GET_SIZE(crowded) > 0)
        Py_RETURN_NONE;
    PyObject *recipes = PyObject_GetAttr(args[1], names.recipes);
    PyObject *key = PyLong_FromVoidPtr(args[3]);
    PyObject *recipe = recipes && key ? PyObject_GetItem(recipes, key) : NULL;
    PyObject *shape = PyLong_CheckExact(args[2]) ? PyTuple_Pack(1, args[2]) : Py_NewRef(args[2]);
    PyObject *result = recipe && shape ? allocate(args[0], args[1], recipe, shape) : NULL;
    if (recipe == NULL && PyErr_ExceptionMatches(PyExc_KeyError)) {
        PyErr_Clear();
        result = Py_NewRef(Py_None);
    }
    Py_XDECREF(shape);
    Py_XDECREF(recipe);
    Py_XDECREF(key);
    Py_XDECREF(recipes);
    return result;
}

/* Only a contiguous buffer in the driver's own memory has a recipe. */
static PyObject *recipe_of(PyObject *value) {
    PyObject *recipe = !stopped && Py_IS_TYPE(value, types.buffer) ? FIXED(value, recipe) : NULL;
    return recipe == Py_None ? NULL : recipe;
}

static int is_plain_bound(PyObject *bound) { return bound == Py_None || PyLong_CheckExact(bound); }

/* The shape of `buffer[index]`, for one row or a range of rows. Else NULL. */
static PyObject *select_rows(PyObject *shape, PyObject *index, Py_ssize_t *first,
                             Py_ssize_t *rows) {
    Py_ssize_t axes = PyTuple_GET_SIZE(shape), stop, step;
    Py_ssize_t length = PyLong_AsSsize_t(PyTuple_GET_ITEM(shape, 0));
    if (PyLong_CheckExact(index)) {
        *first = PyNumber_AsSsize_t(index, NULL);
        *first += *first < 0 ? length : 0;
        *rows = 1;
        return *first < 0 || *first >= length ? NULL : PyTuple_GetSlice(shape, 1, axes);
    }
    PySliceObject *slice = (PySliceObject *)index;
    if (!PySlice_Check(index) || slice->step != Py_None || !is_plain_bound(slice->start) ||
        !is_plain_bound(slice->stop) || PySlice_Unpack(index, first, &stop, &step) < 0)
        return NULL;
    *rows = PySlice_AdjustIndices(length, first, &stop, step);
    PyObject *selected = *rows > 0 ? PyTuple_New(axes) : NULL;
    for (Py_ssize_t i = 0; selected != NULL && i < axes; i++) {
        PyObject *item = i ? Py_NewRef(PyTuple_GET_ITEM(shape, i)) : PyLong_FromSsize_t(*rows);
        if (item == NULL)
            Py_CLEAR(selected);
        else
            PyTuple_SET_ITEM(selected, i, item);
    }
    return selected;
}

/* slice_buffer(buffer, index): the view, or None. */
static PyObject *slice_buffer(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    PyObject *self = args[0], *recipe = recipe_of(self), *view = NULL;
    if (recipe == NULL || PyTuple_GET_SIZE(FIXED(self, shape)) == 0)
        Py_RETURN_NONE;
    Py_ssize_t first, rows, length = PyLong_AsSsize_t(PyTuple_GET_ITEM(FIXED(self, shape), 0));
    PyObject *shape = select_rows(FIXED(self, shape), args[1], &first, &rows);
    PyObject *handle = GET(self, handle), *base = FIXED(self, base);
    if (shape != NULL && handle != Py_None)
        view = types.buffer->tp_alloc(types.buffer, 0);
    if (view != NULL) {
        Py_ssize_t row_bytes = PyLong_AsSsize_t(FIXED(self, nbytes)) / length;
        Py_ssize_t offset = PyLong_AsSsize_t(FIXED(self, offset)) + first * row_bytes;
        if (!start(view, FIXED(self, context), base == Py_None ? self : base, recipe, handle, shape,
                   offset, rows * row_bytes))
            Py_CLEAR(view);
    }
    Py_XDECREF(handle);
    Py_XDECREF(shape);
    return view != NULL || PyErr_Occurred() ? view : Py_NewRef(Py_None);
}

/* The twin of Buffer._own_handle. Returns a new reference, or NULL. */
static PyObject *own_handle(PyObject *self, PyObject *recipe, PyObject *whole) {
    PyObject *base = FIXED(self, base), *handle = GET(self, sub_buffer);
    if (handle != Py_None)
        return handle;
    Py_DECREF(handle);
    size_t region[] = {PyLong_AsSize_t(FIXED(self, offset)), PyLong_AsSize_t(FIXED(self, nbytes))};
    if (base == Py_None || region[1] == PyLong_AsSize_t(FIXED(base, nbytes)))
        return Py_NewRef(whole);
    if (region[0] % (size_t)NUMBER(recipe, SLICE_ALIGNMENT) != 0)
        return NULL;
    CreateSubBuffer create = (CreateSubBuffer)ADDRESS(recipe, CREATE_SLICE);
    void *ptr, *parent = (void *)(uintptr_t)((Handle *)whole)->ptr;
    int32_t code;
    Py_BEGIN_ALLOW_THREADS
    ptr = create(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, region, &code);
    Py_END_ALLOW_THREADS
    handle = code != 0 ? NULL : new_handle(ptr, (Release)ADDRESS(recipe, RELEASE), whole, NULL);
    if (handle != NULL)
        SET(self, sub_buffer, handle);
    return handle;
}

/* The twin of LinearMemory._kind. */
static PyObject *kind_of(PyObject *self, PyObject *recipe) {
    PyObject *shape = FIXED(self, shape);
    Py_ssize_t nbytes = PyLong_AsSsize_t(FIXED(self, nbytes)), axes = PyTuple_GET_SIZE(shape);
    int is_threes = axes > 1 && PyLong_AsSsize_t(PyTuple_GET_ITEM(shape, axes - 1)) == 3;
    int grouping = is_threes ? 2 : nbytes / NUMBER(recipe, ITEMSIZE) % 4 == 0;
    int fits_constant = nbytes <= NUMBER(recipe, MOST_CONSTANT_BYTES);
    return PyTuple_GET_ITEM(FIELD(recipe, KINDS), 2 * grouping + fits_constant);
}

/* The twin of handle_argument. */
static PyObject *argument_for(PyObject *self, PyObject *recipe, PyObject *handle) {
    void *ptr = (void *)(uintptr_t)((Handle *)handle)->ptr;
    PyObject *argument = types.argument->tp_alloc(types.argument, ARGUMENT_FIELDS);
    if (argument == NULL)
        return NULL;
    PyTuple_SET_ITEM(argument, ARGUMENT_KIND, Py_NewRef(kind_of(self, recipe)));
    PyTuple_SET_ITEM(argument, ARGUMENT_SERIAL, PyIter_Next(serials));
    PyTuple_SET_ITEM(argument, ARGUMENT_SIZE, PyLong_FromSize_t(sizeof ptr));
    PyTuple_SET_ITEM(argument, ARGUMENT_DATA, PyBytes_FromStringAndSize((char *)&ptr, sizeof ptr));
    PyTuple_SET_ITEM(argument, ARGUMENT_IS_SVM, Py_NewRef(Py_False));
    PyTuple_SET_ITEM(argument, ARGUMENT_HANDLE, Py_NewRef(handle));
    PyTuple_SET_ITEM(argument, ARGUMENT_BORROWED, Py_NewRef(Py_None));
    PyTuple_SET_ITEM(argument, ARGUMENT_MAPPED, GET(self, mapped));
    PyTuple_SET_ITEM(argument, ARGUMENT_GUARD, Py_NewRef(Py_None));
    if (PyErr_Occurred())
        Py_CLEAR(argument);
    return argument;
}

PyObject *new_buffer_argument(PyObject *self) {
    PyObject *recipe = recipe_of(self), *whole = recipe == NULL ? NULL : GET(self, handle);
    PyObject *handle = whole == NULL || whole == Py_None ? NULL : own_handle(self, recipe, whole);
    PyObject *argument = handle == NULL ? NULL : argument_for(self, recipe, handle);
    if (argument != NULL) {
        SET(self, argument, argument);
        if (borrow(GET(self, handle)) == Py_None) { /* closed meanwhile, by another thread */
            SET(self, argument, Py_None);
            SET(self, sub_buffer, Py_None);
        }
    }
    Py_XDECREF(handle);
    Py_XDECREF(whole);
    return argument;
}

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "(OOOO)(OOOOOOOOOOOOOO)OO", &types.buffer, &types.context,
                          &types.weak_key, &types.argument, &slots.handle, &slots.api, &slots.ptr,
                          &slots.children, &slots.context, &slots.argument, &slots.shape,
                          &slots.dtype, &slots.nbytes, &slots.mapped, &slots.base, &slots.offset,
                          &slots.recipe, &slots.sub_buffer, &serials, &crowded))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"configure_buffers", configure, METH_VARARGS, NULL},
    {"start_buffer", (PyCFunction)(void (*)(void))start_buffer, METH_FASTCALL, NULL},
    {"slice_buffer", (PyCFunction)(void (*)(void))slice_buffer, METH_FASTCALL, NULL},
    {NULL},
};

int add_buffers(PyObject *module) {
    if ((names.handle = PyUnicode_InternFromString("_handle")) == NULL ||
        (names.children = PyUnicode_InternFromString("_children")) == NULL ||
        (names.recipes = PyUnicode_InternFromString("_recipes")) == NULL ||
        (names.pop = PyUnicode_InternFromString("pop")) == NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
