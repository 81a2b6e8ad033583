/* Events without the interpreter: a poll, and a bell for drivers to ring. */
#include "speedups.h"

#ifdef _WIN32
#include <windows.h>
#define yield_processor SwitchToThread
static double now(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}
#else
#include <sched.h>
#include <time.h>
#define yield_processor sched_yield
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
#endif

#define CL_EVENT_COMMAND_EXECUTION_STATUS 0x11D3

typedef int32_t(CL_CALL *GetEventInfo)(void *, uint32_t, size_t, void *, size_t *);
typedef int32_t(CL_CALL *WaitForEvents)(uint32_t, void *const *);

/* poll((clFlush, clGetEventInfo, clWaitForEvents), seconds, yields, queue, event): see
 * _poll in _queue/wait.py. It flushes the queue first, unless that is 0. */
static PyObject *poll_event(PyObject *module, PyObject *args) {
    unsigned long long flush, get_info, wait, queue, address;
    double seconds;
    int yields;
    if (!PyArg_ParseTuple(args, "(KKK)dpKK", &flush, &get_info, &wait, &seconds, &yields, &queue,
                          &address))
        return NULL;
    void *event = (void *)(uintptr_t)address;
    int32_t status = 1, code = 0;
    Py_BEGIN_ALLOW_THREADS
    if (queue != 0)
        code = ((Flush)(uintptr_t)flush)((void *)(uintptr_t)queue);
    double end = now() + seconds;
    while (code == 0) {
        code = ((GetEventInfo)(uintptr_t)get_info)(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                   sizeof status, &status, NULL);
        if (code != 0 || status <= 0 || now() >= end)
            break;
        if (yields)
            yield_processor();
    }
    if (code == 0 && status <= 0)
        code = ((WaitForEvents)(uintptr_t)wait)(1, &event);
    Py_END_ALLOW_THREADS
    return code == 0 && status > 0 ? Py_NewRef(Py_None) : PyLong_FromLong(code);
}

/* The bell: an event callback that wakes the poller thread without entering Python. */

static PyThread_type_lock bell, rung; /* `rung` is held from a ring until it has been heard */

static void CL_CALL ring_bell(void *event, int32_t status, void *user_data) {
    if (PyThread_acquire_lock(rung, NOWAIT_LOCK))
        PyThread_release_lock(bell);
}

static PyObject *ring(PyObject *module, PyObject *unused) {
    ring_bell(NULL, 0, NULL);
    Py_RETURN_NONE;
}

static PyObject *sleep_until_rung(PyObject *module, PyObject *argument) {
    double seconds = PyFloat_AsDouble(argument);
    if (PyErr_Occurred())
        return NULL;
    Py_BEGIN_ALLOW_THREADS
    if (PyThread_acquire_lock_timed(bell, (PY_TIMEOUT_T)(seconds * 1e6), 0) == PY_LOCK_ACQUIRED)
        PyThread_release_lock(rung);
    Py_END_ALLOW_THREADS
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"poll", poll_event, METH_VARARGS, NULL},
    {"ring", ring, METH_NOARGS, NULL},
    {"sleep", sleep_until_rung, METH_O, NULL},
    {NULL},
};

int add_events(PyObject *module) {
    if ((bell = PyThread_allocate_lock()) == NULL || (rung = PyThread_allocate_lock()) == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    PyThread_acquire_lock(bell, WAIT_LOCK);
    PyObject *address = PyLong_FromUnsignedLongLong((uintptr_t)ring_bell);
    int code = PyModule_AddObjectRef(module, "BELL", address);
    Py_XDECREF(address);
    return code < 0 ? code : PyModule_AddFunctions(module, functions);
}
