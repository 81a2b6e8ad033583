/* How a call on a Kernel reaches the launch path, and the Python method if that declines it. */
#include "speedups.h"

/* Launchable: a base of Kernel and of BoundKernel. */

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *plan;
} Launchable;

static PyMemberDef launchable_members[] = {
    {"_plan", T_OBJECT, offsetof(Launchable, plan), 0, NULL}, {NULL}};
static PyTypeObject *bound_class;
static PyObject *kernel_call, *bound_call; /* each class's __call__, as written */
static PyObject *kernel_name, *arguments_name;

/* Returns whether the call is done with. `*result` is then set, or NULL with an exception. */
static int launched(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names,
                    int wants_event, PyObject **result) {
    if (count < 2 || stopped)
        return 0;
    /* A bound kernel asks its kernel for the plan each time, since closing that withdraws it. */
    int is_bound = Py_IS_TYPE(self, bound_class), done = 1;
    PyObject *bound = is_bound ? PyObject_GetAttr(self, arguments_name) : NULL;
    PyObject *kernel = !is_bound ? Py_NewRef(self)
                                 : bound ? PyObject_GetAttr(self, kernel_name) : NULL;
    if (kernel != NULL) {
        PyObject *plan = PyMember_GetOne((const char *)kernel, launchable_members);
        done = try_launch(plan, bound, args, count, names, wants_event, result);
        Py_DECREF(plan);
    }
    Py_XDECREF(kernel);
    Py_XDECREF(bound);
    return done;
}

static PyObject *launchable_call(PyObject *self, PyObject *const *args, size_t flags,
                                 PyObject *names) {
    PyObject *result = NULL;
    if (launched(self, args, PyVectorcall_NARGS(flags), names, 1, &result))
        return result;
    PyObject *method = PyMethod_New(Py_IS_TYPE(self, bound_class) ? bound_call : kernel_call, self);
    result = method == NULL ? NULL : PyObject_Vectorcall(method, args, flags, names);
    Py_XDECREF(method);
    return result;
}

static PyObject *launchable_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    Launchable *self = (Launchable *)type->tp_alloc(type, 0);
    if (self != NULL)
        self->vectorcall = launchable_call;
    return (PyObject *)self;
}

static void launchable_dealloc(Launchable *self) {
    Py_XDECREF(self->plan);
    Py_TYPE(self)->tp_free(self);
}

static PyTypeObject launchable_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "clwrap._speedups.Launchable",
    .tp_basicsize = sizeof(Launchable),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_new = launchable_new,
    .tp_dealloc = (destructor)launchable_dealloc,
    .tp_members = launchable_members,
};

/* Launch: stands in for a `submit` method, and falls back to it. */

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *method;
} Launch;

static PyObject *launch_call(Launch *self, PyObject *const *args, size_t flags, PyObject *names) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *result = NULL;
    if (count > 0 && PyObject_TypeCheck(args[0], &launchable_type) &&
        launched(args[0], args + 1, count - 1, names, 0, &result))
        return result;
    return PyObject_Vectorcall(self->method, args, flags, names);
}

static PyObject *launch_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *method;
    if (!PyArg_ParseTuple(args, "O", &method))
        return NULL;
    Launch *self = (Launch *)type->tp_alloc(type, 0);
    if (self != NULL) {
        self->vectorcall = (vectorcallfunc)launch_call;
        self->method = Py_NewRef(method);
    }
    return (PyObject *)self;
}

static void launch_dealloc(Launch *self) {
    Py_XDECREF(self->method);
    Py_TYPE(self)->tp_free(self);
}

/* On the class it is the plain Python function, for help(), inspect and mock. */
static PyObject *launch_get(Launch *self, PyObject *instance, PyObject *type) {
    if (instance == NULL || instance == Py_None)
        return Py_NewRef(self->method);
    return PyMethod_New((PyObject *)self, instance);
}

static PyObject *launch_getattr(Launch *self, PyObject *name) {
    if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0)
        return Py_NewRef(self->method);
    if (PyUnicode_CompareWithASCIIString(name, "__class__") == 0)
        return Py_NewRef((PyObject *)Py_TYPE(self));
    return PyObject_GetAttr(self->method, name);
}

static PyTypeObject launch_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "clwrap._speedups.Launch",
    .tp_basicsize = sizeof(Launch),
    .tp_flags = Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(Launch, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = launch_new,
    .tp_dealloc = (destructor)launch_dealloc,
    .tp_descr_get = (descrgetfunc)launch_get,
    .tp_getattro = (getattrofunc)launch_getattr,
};

/* Python gives no class with a __call__ of its own the vectorcall protocol. Returns that method. */
static PyObject *give_vectorcall(PyTypeObject *type) {
    type->tp_vectorcall_offset = offsetof(Launchable, vectorcall);
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    return PyObject_GetAttrString((PyObject *)type, "__call__");
}

/* take_calls(Kernel, BoundKernel) */
static PyObject *take_calls(PyObject *module, PyObject *args) {
    PyTypeObject *kernel_class;
    if (!PyArg_ParseTuple(args, "OO", &kernel_class, &bound_class) ||
        (kernel_call = give_vectorcall(kernel_class)) == NULL ||
        (bound_call = give_vectorcall(bound_class)) == NULL)
        return NULL;
    Py_INCREF(bound_class);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"take_calls", take_calls, METH_VARARGS, NULL}, {NULL}};

int add_calls(PyObject *module) {
    if ((kernel_name = PyUnicode_InternFromString("_kernel")) == NULL ||
        (arguments_name = PyUnicode_InternFromString("_arguments")) == NULL ||
        PyModule_AddType(module, &launchable_type) < 0 ||
        PyModule_AddType(module, &launch_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
