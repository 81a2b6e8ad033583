/* The launch path, without the interpreter's overhead.
 *
 * This module knows no rules of its own. It handles only launches like those that the Python
 * path has accepted before, and hands everything else, errors included, to that path.
 */
#include "_speedups.h"

#include <float.h>
#include <math.h>
#include <structmember.h>

#ifdef Py_GIL_DISABLED
#define exchange _Py_atomic_exchange_int
#else
static int exchange(int *flag, int value) { /* the GIL makes this atomic */
    int old = *flag;
    *flag = value;
    return old;
}
#endif

#define MAX_ARGUMENTS 64

typedef int32_t(CL_CALL *SetArgument)(void *, uint32_t, size_t, const void *);
typedef int32_t(CL_CALL *EnqueueRange)(void *, void *, uint32_t, const size_t *, const size_t *,
                                       const size_t *, uint32_t, void *const *, void **);
typedef int32_t(CL_CALL *ReleaseEvent)(void *);

/* Positions in the named tuples Argument (_argument.py) and Direct (_lane.py). */
enum { ARGUMENT_KIND, ARGUMENT_SERIAL, ARGUMENT_SIZE, ARGUMENT_DATA, ARGUMENT_IS_SVM };
enum { DIRECT_PLACE, DIRECT_PTR, DIRECT_HANDLE, DIRECT_CONTEXT, DIRECT_IN_ORDER };

static PyTypeObject *queue_type, *event_type, *argument_type, *float32_type, *integer_type;
static struct {
    PyObject *plan, *lane, *direct, *last, *argument, *handle, *context;
    PyObject *local_size, *offset, *wait_for;
} names;
static volatile int stopped; /* after a fork, and at exit */

/* EventHandle: the counterpart of _resource.Handle, for a launch's event. */

typedef struct {
    PyObject_HEAD
    unsigned long long ptr;
    ReleaseEvent release;
} EventHandle;

static void handle_dealloc(EventHandle *self) {
    if (self->ptr && !stopped) {
        Py_BEGIN_ALLOW_THREADS
        self->release((void *)(uintptr_t)self->ptr);
        Py_END_ALLOW_THREADS
    }
    PyObject_Free(self);
}

static PyObject *handle_as_int(EventHandle *self) { return PyLong_FromUnsignedLongLong(self->ptr); }

static PyNumberMethods handle_number = {.nb_int = (unaryfunc)handle_as_int,
                                        .nb_index = (unaryfunc)handle_as_int};
static PyMemberDef handle_members[] = {
    {"ptr", T_ULONGLONG, offsetof(EventHandle, ptr), READONLY, NULL}, {NULL}};
static PyTypeObject handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "clwrap._speedups.EventHandle",
    .tp_basicsize = sizeof(EventHandle),
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_as_number = &handle_number,
    .tp_members = handle_members,
};

/* Plan: what Launcher.plan() has worked out about one kernel. */

typedef struct {
    uint64_t serial; /* an object's; 0 for a number */
    size_t size;     /* 0 if nothing is set */
    union { int8_t i8; int16_t i16; int32_t i32; int64_t i64; float f32; double f64; } number;
} Setting;

typedef struct {
    PyObject_HEAD
    PyObject *owner, *codes, *accepted, *places;
    void *kernel;
    SetArgument set_argument;
    EnqueueRange enqueue;
    ReleaseEvent release_event;
    Py_ssize_t largest_index, group, group_sides[3], required_group[3], free_local;
    int busy; /* a launch is using `kernel` and `current` */
    Setting current[MAX_ARGUMENTS];
} Plan;

static PyObject *plan_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    Plan *self = (Plan *)type->tp_alloc(type, 0);
    PyObject *owner, *codes, *accepted, *places;
    unsigned long long kernel, functions[3];
    if (self == NULL)
        return NULL;
    Py_ssize_t *sides = self->group_sides, *required = self->required_group;
    if (!PyArg_ParseTuple(args, "OK(KKK)SO!O!nn(nnn)(nnn)n", &owner, &kernel, &functions[0],
                          &functions[1], &functions[2], &codes, &PyTuple_Type, &accepted,
                          &PyDict_Type, &places, &self->largest_index, &self->group, &sides[0],
                          &sides[1], &sides[2], &required[0], &required[1], &required[2],
                          &self->free_local)) {
        Py_DECREF(self);
        return NULL;
    }
    self->owner = Py_NewRef(owner);
    self->codes = Py_NewRef(codes);
    self->accepted = Py_NewRef(accepted);
    self->places = Py_NewRef(places);
    self->kernel = (void *)(uintptr_t)kernel;
    self->set_argument = (SetArgument)(uintptr_t)functions[0];
    self->enqueue = (EnqueueRange)(uintptr_t)functions[1];
    self->release_event = (ReleaseEvent)(uintptr_t)functions[2];
    return (PyObject *)self;
}

static void plan_dealloc(Plan *self) {
    Py_XDECREF(self->codes);
    Py_XDECREF(self->accepted);
    Py_XDECREF(self->places);
    Py_XDECREF(self->owner);
    Py_TYPE(self)->tp_free(self);
}

static PyTypeObject plan_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "clwrap._speedups.Plan",
    .tp_basicsize = sizeof(Plan),
    .tp_new = plan_new,
    .tp_dealloc = (destructor)plan_dealloc,
};

/* One launch. Each read_* function returns 0 to leave it to Python. */

typedef struct {
    int dimensions, has_group, has_offset;
    size_t size[3], group[3], offset[3];
    Py_ssize_t count, local_bytes;
    Setting settings[MAX_ARGUMENTS];
    const void *data[MAX_ARGUMENTS];
    /* References that keep a close() on another thread from freeing what the driver is given. */
    PyObject *held[MAX_ARGUMENTS];
    Py_ssize_t held_count;
} Call;

/* Returns the number of dimensions. */
static int read_range(PyObject *value, size_t range[3]) {
    int is_tuple = PyTuple_CheckExact(value);
    Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(value) : 1;
    if (count > 3)
        return 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = is_tuple ? PyTuple_GET_ITEM(value, i) : value;
        Py_ssize_t length = PyLong_CheckExact(item) ? PyLong_AsSsize_t(item) : -1;
        if (length < 0)
            return 0;
        range[i] = (size_t)length;
    }
    return (int)count;
}

static int read_options(Call *call, PyObject *const *values, PyObject *keywords) {
    for (Py_ssize_t i = 0; keywords != NULL && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *name = PyTuple_GET_ITEM(keywords, i), *value = values[i];
        if (name == names.local_size) {
            call->has_group = value != Py_None;
            if (call->has_group && read_range(value, call->group) != call->dimensions)
                return 0;
        } else if (name == names.offset) {
            call->has_offset = value != Py_None;
            if (call->has_offset && read_range(value, call->offset) != call->dimensions)
                return 0;
        } else if (name != names.wait_for || !PyTuple_CheckExact(value) || PyTuple_GET_SIZE(value))
            return 0;
    }
    return 1;
}

static int range_fits(const Plan *plan, Call *call) {
    size_t largest = (size_t)plan->largest_index, items = 1, group_items = 1;
    int is_required = plan->required_group[0] != 0;
    for (int i = 0; i < 3; i++) {
        int is_used = i < call->dimensions;
        size_t size = is_used ? call->size[i] : 1;
        size_t start = is_used && call->has_offset ? call->offset[i] : 0;
        if (is_required && !call->has_group)
            call->group[i] = (size_t)plan->required_group[i];
        size_t side = is_used && (call->has_group || is_required) ? call->group[i] : 1;
        if (size == 0 || size > largest / items || start > largest - size)
            return 0;
        if (side == 0 || side > (size_t)plan->group_sides[i] || size % side != 0)
            return 0;
        if (is_required && side != (size_t)plan->required_group[i])
            return 0;
        items *= size;
        group_items *= side;
    }
    call->has_group |= is_required;
    return group_items <= (size_t)plan->group;
}

static int read_integer(char code, PyObject *value, Setting *setting) {
    long long number = PyLong_AsLongLong(value); /* this takes NumPy's integers too */
    if (number == -1 && PyErr_Occurred())
        return 0;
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
        return 0;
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

static int read_object(const Plan *plan, Call *call, Py_ssize_t index, PyObject *value) {
    PyObject *argument = PyObject_GetAttr(value, names.argument);
    if (argument == NULL)
        return 0;
    call->held[call->held_count++] = argument;
    if (!Py_IS_TYPE(argument, argument_type) || PyTuple_GET_ITEM(argument, ARGUMENT_IS_SVM) != Py_False)
        return 0;
    PyObject *accepted = PyTuple_GET_ITEM(plan->accepted, index);
    if (PySet_Contains(accepted, PyTuple_GET_ITEM(argument, ARGUMENT_KIND)) != 1)
        return 0;
    Setting *setting = &call->settings[index];
    PyObject *data = PyTuple_GET_ITEM(argument, ARGUMENT_DATA);
    setting->serial = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(argument, ARGUMENT_SERIAL));
    Py_ssize_t size = PyLong_AsSsize_t(PyTuple_GET_ITEM(argument, ARGUMENT_SIZE));
    if (size < 0 || (data == Py_None && size > plan->free_local - call->local_bytes))
        return 0;
    setting->size = (size_t)size;
    call->data[index] = data == Py_None ? NULL : PyBytes_AS_STRING(data);
    call->local_bytes += data == Py_None ? size : 0;
    return 1;
}

static int read_argument(const Plan *plan, Call *call, Py_ssize_t index, PyObject *value) {
    char code = PyBytes_AS_STRING(plan->codes)[index];
    Setting *setting = &call->settings[index];
    *setting = (Setting){.number.i64 = 0};
    call->data[index] = &setting->number;
    switch (code) {
    case 'p':
        if (value != Py_None)
            break;
        setting->size = sizeof(void *);
        return 1;
    case 'f': case 'd':
        if (PyFloat_Check(value) || PyLong_CheckExact(value) || Py_IS_TYPE(value, float32_type))
            return read_real(code, value, setting);
        break;
    case 'b': case 'B': case 'h': case 'H': case 'i': case 'I': case 'q': case 'Q':
        if (PyLong_Check(value) || PyObject_TypeCheck(value, integer_type))
            return read_integer(code, value, setting);
    }
    return read_object(plan, call, index, value);
}

/* Runs without the GIL. Returns OpenCL's error code. */
static int32_t enqueue(Plan *plan, const Call *call, void *queue, void **event) {
    for (Py_ssize_t i = 0; i < call->count; i++) {
        const Setting *wanted = &call->settings[i];
        Setting *current = &plan->current[i];
        if (wanted->serial == current->serial && wanted->size == current->size &&
            wanted->number.i64 == current->number.i64)
            continue;
        current->size = 0;
        int32_t code = plan->set_argument(plan->kernel, (uint32_t)i, wanted->size, call->data[i]);
        if (code != 0)
            return code;
        *current = *wanted;
    }
    return plan->enqueue(queue, plan->kernel, (uint32_t)call->dimensions,
                         call->has_offset ? call->offset : NULL, call->size,
                         call->has_group ? call->group : NULL, 0, NULL, event);
}

static PyObject *new_event(EventHandle *handle, PyObject *lane, PyObject *direct) {
    PyObject *event = event_type->tp_alloc(event_type, 0);
    if (event != NULL && (PyObject_SetAttr(event, names.handle, (PyObject *)handle) < 0 ||
                          PyObject_SetAttr(event, names.lane, lane) < 0 ||
                          PyObject_SetAttr(event, names.context, PyTuple_GET_ITEM(direct, DIRECT_CONTEXT)) < 0))
        Py_CLEAR(event);
    return event;
}

/* Returns 1 if the launch is done with, and then `*result` is set, or NULL with an exception. */
static int launch_on(Plan *plan, Call *call, PyObject *lane, PyObject *direct, int wants_event,
                     PyObject **result) {
    void *queue = PyLong_AsVoidPtr(PyTuple_GET_ITEM(direct, DIRECT_PTR)), *event = NULL;
    EventHandle *handle = NULL;
    int32_t code;
    if (wants_event) {
        if ((handle = PyObject_New(EventHandle, &handle_type)) == NULL)
            return 0;
        handle->ptr = 0;
        handle->release = plan->release_event;
    }
    /* If another thread is launching, Python borrows another cl_kernel rather than wait. */
    if (exchange(&plan->busy, 1)) {
        Py_XDECREF(handle);
        return 0;
    }
    Py_BEGIN_ALLOW_THREADS
    code = enqueue(plan, call, queue, wants_event ? &event : NULL);
    Py_END_ALLOW_THREADS
    exchange(&plan->busy, 0);
    if (code == 0) {
        int is_last = wants_event && PyTuple_GET_ITEM(direct, DIRECT_IN_ORDER) == Py_True;
        if (wants_event)
            handle->ptr = (uintptr_t)event;
        if (PyObject_SetAttr(lane, names.last, is_last ? (PyObject *)handle : Py_True) == 0)
            *result = wants_event ? new_event(handle, lane, direct) : Py_NewRef(Py_None);
    }
    Py_XDECREF(handle);
    return code == 0;
}

/* `args` are the queue, the size and the kernel's arguments, then the keywords' values. */
static int launch(Plan *plan, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                  int wants_event, PyObject **result) {
    Call call;
    call.count = count - 2;
    call.has_group = call.has_offset = 0;
    call.local_bytes = call.held_count = 0;
    if (call.count != PyBytes_GET_SIZE(plan->codes) || call.count > MAX_ARGUMENTS ||
        !PyObject_TypeCheck(args[0], queue_type))
        return 0;
    call.dimensions = read_range(args[1], call.size);
    int usable = call.dimensions && read_options(&call, args + count, keywords) && range_fits(plan, &call);
    for (Py_ssize_t i = 0; usable && i < call.count; i++)
        usable = read_argument(plan, &call, i, args[2 + i]);

    PyObject *lane = usable ? PyObject_GetAttr(args[0], names.lane) : NULL;
    PyObject *direct = lane != NULL ? PyObject_GetAttr(lane, names.direct) : NULL;
    int done = direct != NULL && direct != Py_None &&
               PyDict_Contains(plan->places, PyTuple_GET_ITEM(direct, DIRECT_PLACE)) == 1 &&
               launch_on(plan, &call, lane, direct, wants_event, result);
    Py_XDECREF(direct);
    Py_XDECREF(lane);
    while (call.held_count > 0)
        Py_DECREF(call.held[--call.held_count]);
    return done;
}

/* Launch: stands in for Kernel.__call__ or Kernel.submit, and falls back to it. */

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *method;
    int wants_event;
} Launch;

static PyObject *launch_call(Launch *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (count >= 3 && !stopped) {
        PyObject *result = NULL, *plan = PyObject_GetAttr(args[0], names.plan);
        int done = plan != NULL && Py_IS_TYPE(plan, &plan_type) &&
                   launch((Plan *)plan, args + 1, count - 1, keywords, self->wants_event, &result);
        Py_XDECREF(plan);
        if (done)
            return result;
        if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
            return NULL; /* Ctrl-C */
        PyErr_Clear();
    }
    return PyObject_Vectorcall(self->method, args, flags, keywords);
}

static PyObject *launch_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *method;
    int wants_event;
    if (!PyArg_ParseTuple(args, "Op", &method, &wants_event))
        return NULL;
    Launch *self = (Launch *)type->tp_alloc(type, 0);
    if (self != NULL) {
        self->vectorcall = (vectorcallfunc)launch_call;
        self->method = Py_NewRef(method);
        self->wants_event = wants_event;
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

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "OOOOO", &queue_type, &event_type, &argument_type, &float32_type,
                          &integer_type))
        return NULL;
    Py_INCREF(args); /* keeps the classes for good */
    Py_RETURN_NONE;
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    stopped = 1;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"stop", stop, METH_NOARGS, NULL},
    {NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "clwrap._speedups", NULL, -1, functions};

PyMODINIT_FUNC PyInit__speedups(void) {
    struct { PyObject **name; const char *text; } table[] = {
        {&names.plan, "_plan"},       {&names.lane, "_lane"},         {&names.direct, "direct"},
        {&names.last, "last"},        {&names.argument, "_argument"}, {&names.handle, "_handle"},
        {&names.context, "_context"}, {&names.offset, "offset"},      {&names.wait_for, "wait_for"},
        {&names.local_size, "local_size"},
    };
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if ((*table[i].name = PyUnicode_InternFromString(table[i].text)) == NULL)
            return NULL;

    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || add_waiting(module) < 0 || PyType_Ready(&handle_type) < 0 ||
        PyModule_AddType(module, &plan_type) < 0 || PyModule_AddType(module, &launch_type) < 0)
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module != NULL)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
