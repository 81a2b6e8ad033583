/* The launch path and small transfers, without the interpreter's overhead.
 *
 * This module knows no rules of its own. It handles only launches like those that the Python
 * path has accepted before, and hands everything else, errors included, to that path.
 */
#include "speedups.h"

#include <float.h>
#include <math.h>

#ifdef Py_GIL_DISABLED
#define exchange _Py_atomic_exchange_int
#define is_unshared PyUnstable_Object_IsUniquelyReferenced /* Py_REFCNT reads in two steps */
#else
#define is_unshared(object) (Py_REFCNT(object) == 1)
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

/* Positions in the named tuples Argument (_argument.py) and FastPath (_state.py). */
enum { ARGUMENT_KIND, ARGUMENT_SERIAL, ARGUMENT_SIZE, ARGUMENT_DATA, ARGUMENT_IS_SVM };
enum { FAST_PATH_PLACE, FAST_PATH_PTR, FAST_PATH_HANDLE, FAST_PATH_CONTEXT, FAST_PATH_IN_ORDER };

/* What configure() was given: classes, and the slots that a launch reads and sets. */
static struct { PyTypeObject *queue, *event, *bindable, *argument, *float32, *integer; } types;
static struct {
    PyMemberDescrObject *state, *fast_path, *tail, *tail_busy, *tail_event, *argument;
    PyMemberDescrObject *event_handle, *event_state, *event_context;
} slots;
static struct { PyObject *argument, *local_size, *offset, *wait_for; } names;

#define GET(object, slot) PyMember_GetOne((const char *)(object), slots.slot->d_member)
#define SET(object, slot, value) PyMember_SetOne((char *)(object), slots.slot->d_member, value)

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
    PyObject *argument = PyObject_TypeCheck(value, types.bindable)
                             ? GET(value, argument)
                             : PyObject_GetAttr(value, names.argument);
    if (argument == NULL)
        return 0;
    call->held[call->held_count++] = argument;
    if (!Py_IS_TYPE(argument, types.argument) ||
        PyTuple_GET_ITEM(argument, ARGUMENT_IS_SVM) != Py_False)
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
        if (PyFloat_Check(value) || PyLong_CheckExact(value) || Py_IS_TYPE(value, types.float32))
            return read_real(code, value, setting);
        break;
    case 'b': case 'B': case 'h': case 'H': case 'i': case 'I': case 'q': case 'Q':
        if (PyLong_Check(value) || PyObject_TypeCheck(value, types.integer))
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

static PyObject *new_event(PyObject *handle, PyObject *state, PyObject *fast_path) {
    PyObject *event = types.event->tp_alloc(types.event, 0);
    if (event != NULL) {
        SET(event, event_handle, handle);
        SET(event, event_state, state);
        SET(event, event_context, PyTuple_GET_ITEM(fast_path, FAST_PATH_CONTEXT));
    }
    return event;
}

/* The twin of Tail.extend. */
static void extend_tail(PyObject *tail, PyObject *event) {
    SET(tail, tail_busy, Py_True);
    SET(tail, tail_event, event);
}

/* Makes the tail forget its event. If nothing else holds that event, the caller gets it and must
 * release it: doing so beside the enqueue saves giving up the GIL a second time. */
static void *take_last_event(PyObject *tail) {
    PyObject *last = GET(tail, tail_event);
    void *event = NULL;
    extend_tail(tail, Py_None);
    if (last != NULL && Py_IS_TYPE(last, &event_handle_type) && is_unshared(last)) {
        event = (void *)(uintptr_t)((EventHandle *)last)->ptr;
        ((EventHandle *)last)->ptr = 0;
    }
    Py_XDECREF(last);
    return event;
}

/* Returns 1 if the launch is done with, and then `*result` is set, or NULL with an exception. */
static int launch_on(Plan *plan, Call *call, PyObject *state, PyObject *fast_path, int wants_event,
                     PyObject **result) {
    void *queue = PyLong_AsVoidPtr(PyTuple_GET_ITEM(fast_path, FAST_PATH_PTR)), *event = NULL;
    int32_t code;
    /* If another thread is launching, Python borrows another cl_kernel rather than wait. */
    if (exchange(&plan->busy, 1))
        return 0;
    PyObject *tail = GET(state, tail); /* `state` keeps it alive */
    Py_DECREF(tail);
    void *finished_with = take_last_event(tail);
    Py_BEGIN_ALLOW_THREADS
    code = enqueue(plan, call, queue, wants_event ? &event : NULL);
    if (finished_with != NULL)
        plan->release_event(finished_with);
    Py_END_ALLOW_THREADS
    exchange(&plan->busy, 0);
    if (code != 0)
        return 0;
    PyObject *handle = wants_event ? new_event_handle(event, plan->release_event) : NULL;
    int is_last = handle != NULL && PyTuple_GET_ITEM(fast_path, FAST_PATH_IN_ORDER) == Py_True;
    extend_tail(tail, is_last ? handle : Py_None);
    if (handle != NULL)
        *result = new_event(handle, state, fast_path);
    else if (!wants_event)
        *result = Py_NewRef(Py_None);
    Py_XDECREF(handle);
    return 1;
}

int try_launch(PyObject *object, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
               int wants_event, PyObject **result) {
    if (!Py_IS_TYPE(object, &plan_type))
        return 0;
    Plan *plan = (Plan *)object;
    Call call;
    call.count = count - 2;
    call.has_group = call.has_offset = 0;
    call.local_bytes = call.held_count = 0;
    if (call.count != PyBytes_GET_SIZE(plan->codes) || call.count > MAX_ARGUMENTS ||
        !PyObject_TypeCheck(args[0], types.queue))
        return 0;
    call.dimensions = read_range(args[1], call.size);
    int usable = call.dimensions && read_options(&call, args + count, keywords) &&
                 range_fits(plan, &call);
    for (Py_ssize_t i = 0; usable && i < call.count; i++)
        usable = read_argument(plan, &call, i, args[2 + i]);

    PyObject *state = usable ? GET(args[0], state) : NULL;
    PyObject *fast_path = state != NULL ? GET(state, fast_path) : NULL;
    int done = fast_path != NULL && fast_path != Py_None &&
               PyDict_Contains(plan->places, PyTuple_GET_ITEM(fast_path, FAST_PATH_PLACE)) == 1 &&
               launch_on(plan, &call, state, fast_path, wants_event, result);
    Py_XDECREF(fast_path);
    Py_XDECREF(state);
    while (call.held_count > 0)
        Py_DECREF(call.held[--call.held_count]);
    return done;
}

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "(OOOOOO)(OOO)(OO)(OOO)O", &types.queue, &types.event, &types.bindable,
                          &types.argument, &types.float32, &types.integer, &slots.state,
                          &slots.fast_path, &slots.tail, &slots.tail_busy, &slots.tail_event,
                          &slots.event_handle, &slots.event_state,
                          &slots.event_context, &slots.argument))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"configure", configure, METH_VARARGS, NULL}, {NULL}};

int add_launch(PyObject *module) {
    if ((names.argument = PyUnicode_InternFromString("_argument")) == NULL ||
        (names.local_size = PyUnicode_InternFromString("local_size")) == NULL ||
        (names.offset = PyUnicode_InternFromString("offset")) == NULL ||
        (names.wait_for = PyUnicode_InternFromString("wait_for")) == NULL ||
        PyModule_AddType(module, &plan_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
