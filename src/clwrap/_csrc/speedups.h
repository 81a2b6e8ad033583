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

typedef int32_t(CL_CALL *Release)(void *);
typedef int32_t(CL_CALL *Flush)(void *);

/* Each file uses only what is declared above its own part.
 *
 * handle.c */
extern volatile int stopped; /* after a fork, and at exit */

typedef struct {
    PyObject_HEAD
    unsigned long long ptr;
    Release function;  /* the driver's release, or NULL to call `release` */
    PyObject *release; /* these three may be NULL, for None */
    PyObject *owner, *retire;
} Handle;

extern PyTypeObject handle_type;
PyObject *new_handle(void *ptr, Release function);
int add_handles(PyObject *module);

/* events.c */
int add_events(PyObject *module);

/* launch.c. `args` are the queue, the size and the kernel's arguments, then the values of
 * `keywords`. Returns 0 to leave the launch to Python. Otherwise `*result` is set, or is NULL
 * with an exception. */
int try_launch(PyObject *plan, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
               int wants_event, PyObject **result);
int add_launch(PyObject *module);

/* calls.c */
int add_calls(PyObject *module);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
