/* What every entry point goes through: the lock, the call counts, and the injected faults. */
#include "fake.h"

#include <stdio.h>

typedef struct {
    char name[64];
    int calls;
    int first_failure, last_failure; /* by the number of the call, from 1 */
    cl_int code;
    bool fails_later; /* the command is accepted, and its event reports the failure */
} Function;

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static Function functions[256];
static int failures;
static char misuses[4096];

static __thread Function *current;
static __thread bool failing;
static __thread Callback *due;

static Function *find(const char *name) {
    Function *function = functions;
    while (function->name[0] && strcmp(function->name, name) != 0) function++;
    if (!function->name[0]) strcpy(function->name, name);
    return function;
}

Call enter(const char *name) {
    pthread_mutex_lock(&lock);
    current = find(name);
    int number = ++current->calls;
    failing = current->first_failure <= number && number <= current->last_failure;
    if (!failing || current->fails_later) return (Call){CL_SUCCESS};
    failures++;
    return (Call){current->code};
}

void leave(Call *call) {
    Callback *callbacks = due;
    due = NULL;
    pthread_mutex_unlock(&lock);
    for (Callback *each = callbacks; each; each = each->next) {
        if (each->on_status) each->on_status(each->object, each->status, each->user_data);
        else each->on_destroyed(each->object, each->user_data);
    }
}

void schedule(Callback **list) {
    Callback **end = &due;
    while (*end) end = &(*end)->next;
    *end = *list;
    *list = NULL;
}

cl_int injected_status(void) {
    if (!failing) return CL_COMPLETE;
    failures++;
    return current->code;
}

/* Record a mistake that a real driver might answer with a crash. */
cl_int misuse(cl_int code, const char *what) {
    size_t used = strlen(misuses);
    snprintf(misuses + used, sizeof misuses - used, "%s: %s\n", current->name, what);
    return code;
}

void *refuse(cl_int code, cl_int *error_out) {
    if (error_out) *error_out = code;
    return NULL;
}

void *succeed(void *result, cl_int *error_out) {
    if (error_out) *error_out = CL_SUCCESS;
    return result;
}

void fake_fail(const char *name, int skip, int times, cl_int code, bool later) {
    LOCK();
    Function *function = find(name);
    function->first_failure = function->calls + skip + 1;
    function->last_failure = function->calls + skip + times;
    function->code = code;
    function->fails_later = later;
}

/* Stop failing. Returns how many failures there were. */
int fake_heal(void) {
    LOCK();
    for (Function *each = functions; each->name[0]; each++) each->last_failure = 0;
    int count = failures;
    failures = 0;
    return count;
}

int fake_calls(const char *name) {
    LOCK();
    return find(name)->calls;
}

void fake_take_misuses(char out[sizeof misuses]) {
    LOCK();
    strcpy(out, misuses);
    misuses[0] = '\0';
}
