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

/* Positions in the named tuple Argument, of _memory/kernel_argument.py. */
enum { ARGUMENT_KIND, ARGUMENT_SERIAL, ARGUMENT_SIZE, ARGUMENT_DATA, ARGUMENT_IS_SVM,
       ARGUMENT_HANDLE, ARGUMENT_BORROWED, ARGUMENT_MAPPED, ARGUMENT_GUARD, ARGUMENT_FIELDS };

/* The `__slots__` of Python objects, through a file's own `slots` table of member descriptors.
 * GET gives a new reference, or NULL for a slot that is not set. */
#ifdef Py_GIL_DISABLED
static inline PyObject *get_slot(PyObject *object, PyMemberDef *member) {
    PyObject *value = PyMember_GetOne((const char *)object, member);
    if (value == NULL)
        PyErr_Clear();
    return value;
}
#define GET(object, slot) get_slot(object, slots.slot->d_member)
#define SET(object, slot, value) PyMember_SetOne((char *)(object), slots.slot->d_member, value)
#else
#define SLOT(object, slot) (*(PyObject **)((char *)(object) + slots.slot->d_member->offset))
#define GET(object, slot) Py_XNewRef(SLOT(object, slot))
#define SET(object, slot, value) Py_XSETREF(SLOT(object, slot), Py_NewRef(value))
#endif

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
PyObject *new_handle(void *ptr, Release function, PyObject *owner, PyObject *retire);
int add_handles(PyObject *module);

/* events.c */
int add_events(PyObject *module);

/* buffers.c */
PyObject *new_buffer_argument(PyObject *value); /* NULL, perhaps with an exception, if it cannot */
int add_buffers(PyObject *module);

/* arrays.c */
int add_arrays(PyObject *module);

/* arguments.c */
int add_arguments(PyObject *module);

/* launch.c. `bound` is a bound kernel's tuple of arguments, or NULL. `args` are the queue, the size
 * and the arguments by position, then the values of `keywords`. Returns 0 to leave the launch to
 * Python. Otherwise `*result` is set, or is NULL with an exception. */
int try_launch(PyObject *plan, PyObject *bound, PyObject *const *args, Py_ssize_t count,
               PyObject *keywords, int wants_event, PyObject **result);
int add_launch(PyObject *module);

/* calls.c */
int add_calls(PyObject *module);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
