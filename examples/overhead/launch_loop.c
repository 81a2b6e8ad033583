/* The launch loop as a C program would write it: one argument set, and one enqueue, per launch.
 * The caller passes the loader's functions, so that no OpenCL headers are needed. */
#include <stddef.h>

struct opencl {
    int (*set_argument)(void *kernel, unsigned index, size_t size, const void *value);
    int (*enqueue)(void *queue, void *kernel, unsigned dimensions, const size_t *offset,
                   const size_t *size, const size_t *local_size, unsigned count,
                   void *const *wait_for, void **event);
    int (*wait)(unsigned count, void *const *events);
    int (*release)(void *event);
};

enum mode { NO_EVENT, EVENT, WAIT };

int launch_loop(const struct opencl *cl, void *queue, void *kernel, void *buffers[3], int count,
                enum mode mode) {
    const size_t size = 1;
    const float a = 2;
    int error = cl->set_argument(kernel, 3, sizeof a, &a);
    for (unsigned i = 0; i < 3; i++)
        error |= cl->set_argument(kernel, i, sizeof buffers[i], &buffers[i]);

    for (int step = 0; step < count && !error; step++) {
        void *event;
        error |= cl->set_argument(kernel, 4, sizeof step, &step);
        error |= cl->enqueue(queue, kernel, 1, NULL, &size, &size, 0, NULL,
                             mode == NO_EVENT ? NULL : &event);
        if (!error && mode == WAIT)
            error |= cl->wait(1, &event);
        if (!error && mode != NO_EVENT)
            error |= cl->release(event);
    }
    return error;
}
