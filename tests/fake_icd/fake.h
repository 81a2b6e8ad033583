/* A fake OpenCL driver, for what no real one can be made to do. driver.py controls it.
 *
 * A command takes effect when it is enqueued; only its event can lag behind. Objects are never
 * freed, so that a use after release is reported rather than undefined.
 */
#ifndef FAKE_H
#define FAKE_H

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Objects (objects.c) */

typedef enum { PLATFORM, DEVICE, CONTEXT, QUEUE, MEMORY, SAMPLER, PROGRAM, KERNEL, EVENT } Kind;

typedef struct Object {
    const void *dispatch; /* first, as in every driver */
    Kind kind;
    bool permanent;
    int references; /* the program's */
    int holds;      /* other objects' */
    struct Object *parent;
    struct Answer *answers;
    struct Callback *destructors;
    void (*destroy)(void *object);
} Object;

struct _cl_context {
    Object base;
    bool shares_with_gl;
    void (*notify)(const char *, const void *, size_t, void *);
    void *user_data;
    cl_uint device_count;
    cl_device_id devices[4];
};

struct _cl_mem {
    Object base;
    cl_mem_flags flags;
    size_t size;
    char *data;
    char *shadow; /* what a mapping shows, where that is a copy */
    bool owns_data;
    struct Mapped *mapped;
    size_t pixel_size, row_pitch, slice_pitch;
    struct GLObject *gl;
    bool acquired;
};

void *new_object(Kind kind, size_t size, void *parent);
bool usable(const void *object, Kind kind);
void hold(void *object);
void drop(void *object);
void set_answer(void *object, cl_uint parameter, const void *value, size_t size);
const void *find_answer(const void *object, cl_uint parameter, size_t *size);
cl_int reply(const void *value, size_t size, size_t capacity, void *out, size_t *size_out);

#define SET_ANSWER(object, parameter, type, value) \
    set_answer(object, parameter, &(type){value}, sizeof(type))
#define SET_TEXT(object, parameter, text) set_answer(object, parameter, text, strlen(text) + 1)

/* The last parameters of every clGet*Info and clEnqueue* function, and the same as arguments. */
#define INFO_PARAMETERS size_t capacity, void *out, size_t *size_out
#define INFO capacity, out, size_out
#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event_out
#define EVENTS wait_count, wait_list, event_out

cl_int answer(const void *object, Kind kind, cl_uint parameter, INFO_PARAMETERS);

/* Calls: the lock, the counts and the faults (calls.c) */

typedef struct {
    cl_int error;
} Call;

extern pthread_mutex_t lock;
extern pthread_cond_t changed;
extern const void *const dispatch_table;

Call enter(const char *function);
void leave(Call *call);
cl_int misuse(cl_int code, const char *what);
cl_int injected_status(void);
void *refuse(cl_int code, cl_int *error_out);
void *succeed(void *result, cl_int *error_out);

/* The lock is held from here until the function returns. */
#define LOCK_AS(name) __attribute__((cleanup(leave))) Call call = enter(name)
#define LOCK() LOCK_AS(__func__)
/* These start an entry point that returns a status, and one that returns an object. */
#define ENTER() \
    LOCK();     \
    if (call.error) return call.error
#define ENTER_CREATOR() \
    LOCK();             \
    if (call.error) return refuse(call.error, error_out)

/* Callbacks run once the lock is released, since they need Python's own lock. */
typedef struct Callback {
    struct Callback *next;
    void (*on_destroyed)(void *object, void *user_data);
    void (*on_status)(cl_event event, cl_int status, void *user_data);
    void *object, *user_data;
    cl_int status;
} Callback;

void schedule(Callback **list);

/* Commands (events.c) */

typedef struct {
    cl_int error;   /* for the entry point to return */
    bool runs;      /* false if it was refused, or accepted but has failed */
} Command;

Command submit(cl_command_queue queue, cl_command_type type, bool blocking, EVENT_PARAMETERS);

/* Leaves the entry point unless the command is to take effect. */
#define SUBMIT(type, blocking)                                \
    Command command = submit(queue, type, blocking, EVENTS); \
    if (!command.runs) return command.error

/* Memory (memory.c) */

cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error);
cl_mem new_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                 const cl_image_desc *description, void *host, cl_int *error);
bool accessible(cl_mem memory);
bool is_svm(const void *pointer);
int live_allocations(void);

/* The headers may be older than OpenCL 3.1. */
cl_int suggest_local_size(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                          const size_t *offset, const size_t *size, size_t *local_size);

#endif
