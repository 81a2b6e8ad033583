/* A library of its own, which stands in for GLX, EGL, WGL or CGL by taking that library's name. */
#include <stdint.h>
#include <string.h>

intptr_t current_context;
int finishes;

void glFinish(void) { finishes++; }

static void *find_function(const char *name) { return strcmp(name, "glFinish") ? NULL : glFinish; }

/* Each system's display is the context's handle plus a number of its own. */
intptr_t glXGetCurrentContext(void) { return current_context; }
intptr_t glXGetCurrentDisplay(void) { return current_context + 1; }
void *glXGetProcAddressARB(const char *name) { return find_function(name); }

intptr_t eglGetCurrentContext(void) { return current_context; }
intptr_t eglGetCurrentDisplay(void) { return current_context + 2; }
void *eglGetProcAddress(const char *name) { return find_function(name); }

intptr_t wglGetCurrentContext(void) { return current_context; }
intptr_t wglGetCurrentDC(void) { return current_context + 3; }

intptr_t CGLGetCurrentContext(void) { return current_context; }
intptr_t CGLGetShareGroup(intptr_t context) { return context + 4; }
