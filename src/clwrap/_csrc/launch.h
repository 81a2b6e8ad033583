/* What launch.c and arguments.c share. */
#include "speedups.h"

#define MAX_ARGUMENTS 128
#define MAX_EVENTS 16

typedef int32_t(CL_CALL *SetArgument)(void *, uint32_t, size_t, const void *);
typedef int32_t(CL_CALL *EnqueueRange)(void *, void *, uint32_t, const size_t *, const size_t *,
                                       const size_t *, uint32_t, void *const *, void **);

/* Positions in the named tuple FastPath, of _queue/state.py. */
enum { PATH_DEVICE_KEY, PATH_PTR, PATH_HANDLE, PATH_CONTEXT, PATH_IN_ORDER, PATH_TAIL,
       PATH_BORROWED, PATH_SUSPECTS, PATH_FAULT_REPORT };

typedef struct {
    uint64_t serial; /* an object's; 0 for a number */
    size_t size;     /* 0 if nothing is set */
    union { int8_t i8; int16_t i16; int32_t i32; int64_t i64; float f32; double f64; } number;
} Setting;

/* What Launcher.plan() has worked out about one kernel. */
typedef struct {
    PyObject_HEAD
    PyObject *owner, *codes, *view_sizes, *accepted, *admitted, *positions;
    PyObject *checked; /* NULL, unless the kernel has checked arrays */
    void *kernel;
    SetArgument set_argument;
    EnqueueRange enqueue;
    Release release_event;
    Flush flush;
    Py_ssize_t largest_index, group, group_sides[3], required_group[3], free_local;
    int busy; /* a launch is using `kernel` and `current` */
    uint64_t report_serial;
    Setting current[MAX_ARGUMENTS];
} Plan;

/* One launch. Each read_* function returns 0 to leave it to Python, or with an exception that
 * is no fault of the arguments, such as a lack of memory. */
typedef struct {
    int dimensions, has_group, has_offset;
    size_t size[3], group[3], offset[3];
    Py_ssize_t count, by_position, local_bytes;
    PyObject *values[MAX_ARGUMENTS]; /* borrowed from the caller; NULL until given */
    Setting settings[MAX_ARGUMENTS];
    const void *data[MAX_ARGUMENTS];
    /* References that keep a close() on another thread from freeing what the driver is given. */
    PyObject *held[MAX_ARGUMENTS + 2 * MAX_EVENTS];
    Py_ssize_t held_count;
    PyObject *state, *path, *wait_for;
    uint64_t report_serial;
    const void *report;
    void *events[MAX_EVENTS], *other_queues[MAX_EVENTS];
    uint32_t event_count, other_queue_count;
} Call;

static inline PyObject *hold(Call *call, PyObject *object) {
    if (object != NULL)
        call->held[call->held_count++] = object;
    return object;
}

/* For a number that C cannot hold. Converting it has run no Python code. */
static inline int decline_number(void) {
    PyErr_Clear();
    return 0;
}

#ifdef __GNUC__
__attribute__((visibility("hidden")))
#endif
int read_argument(const Plan *plan, Call *call, Py_ssize_t index, PyObject *value);
