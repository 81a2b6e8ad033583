/* Launching a kernel without the interpreter.
 *
 * An object is taken only if the Python path has accepted one of its kind for that parameter.
 * Numbers and work sizes are checked in C, by copies of the rules in _kernel/converters.py and
 * _kernel/work_size.py. Whatever fails a check goes to the Python path, which explains why.
 */
#include "launch.h"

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

/* What configure() was given: classes, and the slots that a launch reads and sets. */
static struct {
    PyTypeObject *queue, *event;
} types;
static struct {
    PyMemberDescrObject *state, *fast_path, *tail_busy, *tail_event;
    PyMemberDescrObject *event_handle, *event_state, *event_context;
} slots;
static struct {
    PyObject *local_size, *offset, *wait_for, *host_outcome, *error;
} names;
static PyObject *sanitizers;

static PyObject *plan_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    Plan *self = (Plan *)type->tp_alloc(type, 0);
    PyObject *owner, *codes, *view_sizes, *checked, *accepted, *admitted, *positions;
    unsigned long long kernel, functions[4];
    if (self == NULL)
        return NULL;
    Py_ssize_t *sides = self->group_sides, *required = self->required_group;
    if (!PyArg_ParseTuple(args, "OK(KKKK)SSOO!O!O!nn(nnn)(nnn)n", &owner, &kernel, &functions[0],
                          &functions[1], &functions[2], &functions[3], &codes, &view_sizes,
                          &checked, &PyTuple_Type, &accepted, &PyDict_Type, &admitted,
                          &PyDict_Type, &positions, &self->largest_index, &self->group, &sides[0],
                          &sides[1], &sides[2], &required[0], &required[1], &required[2],
                          &self->free_local)) {
        Py_DECREF(self);
        return NULL;
    }
    self->owner = Py_NewRef(owner);
    self->codes = Py_NewRef(codes);
    self->view_sizes = Py_NewRef(view_sizes);
    self->checked = checked == Py_None ? NULL : Py_NewRef(checked);
    self->accepted = Py_NewRef(accepted);
    self->admitted = Py_NewRef(admitted);
    self->positions = Py_NewRef(positions);
    self->kernel = (void *)(uintptr_t)kernel;
    self->set_argument = (SetArgument)(uintptr_t)functions[0];
    self->enqueue = (EnqueueRange)(uintptr_t)functions[1];
    self->release_event = (Release)(uintptr_t)functions[2];
    self->flush = (Flush)(uintptr_t)functions[3];
    return (PyObject *)self;
}

static void plan_dealloc(Plan *self) {
    Py_XDECREF(self->codes);
    Py_XDECREF(self->view_sizes);
    Py_XDECREF(self->checked);
    Py_XDECREF(self->accepted);
    Py_XDECREF(self->admitted);
    Py_XDECREF(self->positions);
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
            return decline_number();
        range[i] = (size_t)length;
    }
    return (int)count;
}

static int read_named(const Plan *plan, Call *call, PyObject *name, PyObject *value) {
    PyObject *position = PyDict_GetItemWithError(plan->positions, name);
    Py_ssize_t index = position == NULL ? -1 : PyLong_AsSsize_t(position);
    if (index < call->by_position)
        return 0;
    call->values[index] = value;
    return 1;
}

static int read_keywords(const Plan *plan, Call *call, PyObject *const *values,
                         PyObject *keywords) {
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
        } else if (name == names.wait_for)
            call->wait_for = value;
        else if (!read_named(plan, call, name, value))
            return 0;
    }
    return 1;
}

static int attribute_is_none(PyObject *object, PyObject *name) {
    PyObject *value = PyObject_GetAttr(object, name);
    Py_XDECREF(value);
    return value == Py_None;
}

/* Takes the open event of one plain driver call in this context, unless it is known to have failed.
 * OpenCL wants its queue flushed if that is another. */
static int read_event(Call *call, PyObject *event) {
    if (!Py_IS_TYPE(event, types.event) || !attribute_is_none(event, names.host_outcome) ||
        !attribute_is_none(event, names.error))
        return 0;
    PyObject *handle = hold(call, GET(event, event_handle)), *state = GET(event, event_state);
    PyObject *path = state == NULL || state == Py_None ? NULL : hold(call, GET(state, fast_path));
    Py_XDECREF(state);
    if (handle == NULL || !Py_IS_TYPE(handle, &handle_type) || path == NULL || path == Py_None ||
        PyTuple_GET_ITEM(path, PATH_CONTEXT) != PyTuple_GET_ITEM(call->path, PATH_CONTEXT))
        return 0;
    if (state != call->state && PySet_GET_SIZE(PyTuple_GET_ITEM(path, PATH_SUSPECTS)) > 0)
        return 0; /* Python passes them on to this queue */
    call->events[call->event_count++] = (void *)(uintptr_t)((Handle *)handle)->ptr;
    if (state != call->state)
        call->other_queues[call->other_queue_count++] =
            PyLong_AsVoidPtr(PyTuple_GET_ITEM(path, PATH_PTR));
    return 1;
}

static int read_wait_list(Call *call) {
    PyObject *given = call->wait_for;
    if (given == Py_None)
        return 1;
    if (!PyTuple_CheckExact(given) && !PyList_CheckExact(given))
        return read_event(call, given);
    PyObject *events = PySequence_Tuple(given); /* another thread could change a list */
    int usable = events != NULL && PyTuple_GET_SIZE(events) <= MAX_EVENTS;
    for (Py_ssize_t i = 0; usable && i < PyTuple_GET_SIZE(events); i++)
        usable = read_event(call, PyTuple_GET_ITEM(events, i));
    Py_XDECREF(events);
    return usable;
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

/* The twin of Instance.set_all and set_report. An array is a pointer and a view to the driver and,
 * if it is checked, a report and a tag. The tag never changes. */
static int32_t set_arguments(Plan *plan, const Call *call) {
    const unsigned char *view_sizes = (const unsigned char *)PyBytes_AS_STRING(plan->view_sizes);
    int is_new_report = call->report_serial != plan->report_serial;
    uint32_t position = 0, parts_of_array = plan->checked ? 4 : 2;
    int32_t code = 0;
    for (Py_ssize_t i = 0; code == 0 && i < call->count; i++) {
        const Setting *wanted = &call->settings[i];
        Setting *current = &plan->current[i];
        if (wanted->serial != current->serial || wanted->size != current->size ||
            wanted->number.i64 != current->number.i64) {
            const char *data = call->data[i];
            code = plan->set_argument(plan->kernel, position, wanted->size, data);
            if (code == 0 && view_sizes[i])
                code = plan->set_argument(plan->kernel, position + 1, view_sizes[i],
                                          data + sizeof(void *));
            *current = code == 0 ? *wanted : (Setting){.size = 0};
        }
        if (code == 0 && view_sizes[i] && is_new_report)
            code = plan->set_argument(plan->kernel, position + 2, sizeof(void *), call->report);
        position += view_sizes[i] ? parts_of_array : 1;
    }
    if (is_new_report)
        plan->report_serial = code == 0 ? call->report_serial : 0;
    return code;
}

/* Runs without the GIL. Returns OpenCL's error code. */
static int32_t enqueue(Plan *plan, const Call *call, void *queue, void **event) {
    int32_t code = set_arguments(plan, call);
    for (uint32_t i = 0; code == 0 && i < call->other_queue_count; i++)
        code = plan->flush(call->other_queues[i]);
    if (code != 0)
        return code;
    return plan->enqueue(queue, plan->kernel, (uint32_t)call->dimensions,
                         call->has_offset ? call->offset : NULL, call->size,
                         call->has_group ? call->group : NULL, call->event_count,
                         call->event_count ? call->events : NULL, event);
}

static PyObject *new_event(PyObject *handle, PyObject *state, PyObject *path) {
    PyObject *event = types.event->tp_alloc(types.event, 0);
    if (event != NULL) {
        SET(event, event_handle, handle);
        SET(event, event_state, state);
        SET(event, event_context, PyTuple_GET_ITEM(path, PATH_CONTEXT));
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
    if (last != NULL && Py_IS_TYPE(last, &handle_type) && is_unshared(last) &&
        ((Handle *)last)->function != NULL) {
        Handle *handle = (Handle *)last;
        event = (void *)(uintptr_t)handle->ptr;
        handle->function = NULL;
        Py_CLEAR(handle->release);
    }
    Py_XDECREF(last);
    return event;
}

/* Only a queue that has lost its fast path can have been closed during the launch. */
static int finish_if_too_late(const Call *call) {
    PyObject *path = GET(call->state, fast_path);
    int is_open = path != Py_None;
    Py_XDECREF(path);
    if (is_open)
        return 0;
    PyObject *queue = PyTuple_GET_ITEM(call->path, PATH_PTR);
    PyObject *none = PyObject_CallMethod(call->state, "finish_if_too_late", "O", queue);
    Py_XDECREF(none);
    return none == NULL ? -1 : 0;
}

/* Returns 1 if the launch is done with, and then `*result` is set, or NULL with an exception. */
static int launch(Plan *plan, Call *call, int wants_event, PyObject **result) {
    PyObject *path = call->path, *tail = PyTuple_GET_ITEM(path, PATH_TAIL);
    void *queue = PyLong_AsVoidPtr(PyTuple_GET_ITEM(path, PATH_PTR)), *event = NULL;
    int32_t code;
    /* If another thread is launching, Python borrows another cl_kernel rather than wait. */
    if (exchange(&plan->busy, 1))
        return 0;
    void *finished_with = take_last_event(tail);
    Py_BEGIN_ALLOW_THREADS
    code = enqueue(plan, call, queue, wants_event ? &event : NULL);
    if (finished_with != NULL)
        plan->release_event(finished_with);
    Py_END_ALLOW_THREADS
    exchange(&plan->busy, 0);
    if (code != 0)
        return 0;
    PyObject *handle = wants_event ? new_handle(event, plan->release_event, NULL, NULL) : NULL;
    int is_last = handle != NULL && PyTuple_GET_ITEM(path, PATH_IN_ORDER) == Py_True;
    extend_tail(tail, is_last ? handle : Py_None);
    if (handle != NULL)
        *result = new_event(handle, call->state, path);
    else if (!wants_event)
        *result = Py_NewRef(Py_None);
    Py_XDECREF(handle);
    if (*result != NULL && plan->checked != NULL &&
        PySet_Add(PyTuple_GET_ITEM(path, PATH_SUSPECTS), plan->checked) < 0)
        Py_CLEAR(*result);
    if (*result != NULL && finish_if_too_late(call) < 0)
        Py_CLEAR(*result);
    return 1;
}

/* Python makes a queue's report, at its first launch of a kernel with checked arrays. */
static int read_report(Call *call) {
    PyObject *report = PyTuple_GET_ITEM(call->path, PATH_FAULT_REPORT);
    if (report == Py_None)
        return 0;
    call->report_serial = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(report, ARGUMENT_SERIAL));
    call->report = PyBytes_AS_STRING(PyTuple_GET_ITEM(report, ARGUMENT_DATA));
    return 1;
}

static int read_call(const Plan *plan, Call *call, PyObject *const *args, PyObject *keywords) {
    if (call->path == NULL || call->path == Py_None ||
        PyDict_Contains(plan->admitted, PyTuple_GET_ITEM(call->path, PATH_DEVICE_KEY)) != 1)
        return 0;
    call->dimensions = read_range(args[1], call->size);
    int usable = call->dimensions &&
                 read_keywords(plan, call, args + 2 + call->by_position, keywords) &&
                 range_fits(plan, call) && read_wait_list(call) &&
                 (plan->checked == NULL || read_report(call));
    for (Py_ssize_t i = 0; usable && i < call->count; i++)
        usable = call->values[i] != NULL && read_argument(plan, call, i, call->values[i]);
    return usable;
}

int try_launch(PyObject *object, PyObject *bound, PyObject *const *args, Py_ssize_t count,
               PyObject *keywords, int wants_event, PyObject **result) {
    if (!Py_IS_TYPE(object, &plan_type) || PyList_GET_SIZE(sanitizers) > 0)
        return 0;
    Plan *plan = (Plan *)object;
    Call call;
    call.count = PyBytes_GET_SIZE(plan->codes);
    call.by_position = count - 2;
    if (call.by_position > (bound ? 0 : call.count) || call.count > MAX_ARGUMENTS ||
        !PyObject_TypeCheck(args[0], types.queue))
        return 0;
    for (Py_ssize_t i = 0; i < call.count; i++)
        call.values[i] = i < call.by_position ? args[2 + i]
                                              : bound ? PyTuple_GET_ITEM(bound, i) : NULL;
    call.has_group = call.has_offset = 0;
    call.local_bytes = call.held_count = 0;
    call.event_count = call.other_queue_count = 0;
    call.report_serial = 0;
    call.wait_for = Py_None;
    call.state = GET(args[0], state);
    call.path = call.state == NULL ? NULL : GET(call.state, fast_path);
    int done = read_call(plan, &call, args, keywords) ? launch(plan, &call, wants_event, result)
                                                      : PyErr_Occurred() != NULL;
    Py_XDECREF(call.path);
    Py_XDECREF(call.state);
    while (call.held_count > 0)
        Py_DECREF(call.held[--call.held_count]);
    return done;
}

static PyObject *configure(PyObject *module, PyObject *args) {
    if (!PyArg_ParseTuple(args, "(OO)(OO)(OO)(OOO)O!", &types.queue, &types.event, &slots.state,
                          &slots.fast_path, &slots.tail_busy, &slots.tail_event,
                          &slots.event_handle, &slots.event_state, &slots.event_context,
                          &PyList_Type, &sanitizers))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"configure", configure, METH_VARARGS, NULL}, {NULL}};

int add_launch(PyObject *module) {
    if ((names.host_outcome = PyUnicode_InternFromString("_host_outcome")) == NULL ||
        (names.error = PyUnicode_InternFromString("_error")) == NULL ||
        (names.local_size = PyUnicode_InternFromString("local_size")) == NULL ||
        (names.offset = PyUnicode_InternFromString("offset")) == NULL ||
        (names.wait_for = PyUnicode_InternFromString("wait_for")) == NULL ||
        PyModule_AddType(module, &plan_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
