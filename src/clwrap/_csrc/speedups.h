#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <structmember.h>

#ifdef _WIN32
#define CL_CALL __stdcall
#else
#define CL_CALL
#endif

#ifdef __GNUC__
#pragma GCC visibility push(hidden)
#endif

typedef int32_t(CL_CALL *ReleaseEvent)(void *);

/* Each file uses only what is declared above its own part.
 *
 * events.c */
extern volatile int stopped; /* after a fork, and at exit */

typedef struct {
    PyObject_HEAD
    unsigned long long ptr;
    ReleaseEvent release;
} EventHandle;

extern PyTypeObject event_handle_type;
PyObject *new_event_handle(void *event, ReleaseEvent release);
int add_events(PyObject *module);

/* launch.c. `args` are the queue, the size and the kernel's arguments, then the values of
 * `keywords`. Returns 0, perhaps with an exception, to leave the launch to Python. */
int try_launch(PyObject *plan, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
               int wants_event, PyObject **result);
int add_launch(PyObject *module);

/* calls.c */
int add_calls(PyObject *module);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
