#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>

#ifdef _WIN32
#define CL_CALL __stdcall
#else
#define CL_CALL
#endif

/* Adds the functions of _speedups_wait.c to the module. Returns -1 on an error. */
int add_waiting(PyObject *module);
