/* Commands and their events. Events stay pending while the device is busy, or until a flush. */
#include "fake.h"

#define MOST_NATIVE_BUFFERS 8

struct _cl_event {
    Object base;
    cl_int status;
    cl_int outcome; /* the status that it will end with */
    bool profiled, is_unflushed;
    Callback *callbacks;
    cl_event next_pending;
};

static int busy; /* the pauses and native kernels under way */
static cl_event pending;
static bool needs_flushes;
static cl_event unflushed;

static cl_event new_event(cl_context context, cl_command_queue queue, cl_command_type type) {
    cl_event event = new_object(EVENT, sizeof *event, queue ? (void *)queue : context);
    event->status = CL_SUBMITTED;
    SET_ANSWER(event, CL_EVENT_CONTEXT, cl_context, context);
    SET_ANSWER(event, CL_EVENT_COMMAND_QUEUE, cl_command_queue, queue);
    SET_ANSWER(event, CL_EVENT_COMMAND_TYPE, cl_command_type, type);
    return event;
}

static void end(cl_event event, cl_int status) {
    event->status = event->outcome = status;
    for (Callback *each = event->callbacks; each; each = each->next) each->status = status;
    schedule(&event->callbacks);
    pthread_cond_broadcast(&changed);
}

static void become_less_busy(void) {
    if (--busy) return;
    for (; pending; pending = pending->next_pending) end(pending, pending->outcome);
    pthread_cond_broadcast(&changed);
}

static void start(cl_event event) {
    event->is_unflushed = false;
    if (busy) event->next_pending = pending, pending = event;
    else end(event, event->outcome);
}

static void flush(const void *queue) {
    for (cl_event *link = &unflushed, event; (event = *link);) {
        if (event->base.parent == queue) *link = event->next_pending, start(event);
        else link = &event->next_pending;
    }
}

void fake_need_flushes(void) {
    LOCK();
    needs_flushes = true;
}

static void await_idle(void) {
    while (busy) pthread_cond_wait(&changed, &lock);
}

void fake_pause(void) {
    LOCK();
    busy++;
}

void fake_resume(void) {
    LOCK();
    become_less_busy();
}

Command submit(cl_command_queue queue, cl_command_type type, bool blocking, EVENT_PARAMETERS) {
    if (!usable(queue, QUEUE)) return (Command){CL_INVALID_COMMAND_QUEUE, false};
    if (!wait_count != !wait_list) return (Command){misuse(CL_INVALID_VALUE, "wait list"), false};
    cl_int outcome = injected_status();
    for (cl_uint i = 0; i < wait_count; i++) {
        if (!usable(wait_list[i], EVENT)) return (Command){CL_INVALID_EVENT_WAIT_LIST, false};
        if (wait_list[i]->base.parent->kind == CONTEXT && wait_list[i]->status != CL_COMPLETE)
            misuse(0, "waits for a user event that has failed or is unset, which hangs drivers");
        if (wait_list[i]->is_unflushed && wait_list[i]->base.parent != (void *)queue)
            misuse(0, "waits for a command of another queue that has not been flushed");
        if (wait_list[i]->outcome < 0) outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (blocking) flush(queue), await_idle();
    /* A failure that no event could report is reported at once. */
    if ((blocking || !event_out) && outcome < 0) return (Command){outcome, false};
    if (event_out) {
        cl_event event = *event_out = new_event((cl_context)((Object *)queue)->parent, queue, type);
        const cl_bitfield *flags = find_answer(queue, CL_QUEUE_PROPERTIES, NULL);
        event->profiled = *flags & CL_QUEUE_PROFILING_ENABLE;
        event->outcome = outcome;
        event->is_unflushed = needs_flushes && !blocking;
        if (event->is_unflushed) event->next_pending = unflushed, unflushed = event;
        else start(event);
    }
    return (Command){CL_SUCCESS, outcome == CL_COMPLETE};
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENT_PARAMETERS) {
    ENTER();
    return submit(queue, CL_COMMAND_MARKER, false, EVENTS).error;
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, EVENT_PARAMETERS) {
    ENTER();
    return submit(queue, CL_COMMAND_BARRIER, false, EVENTS).error;
}

cl_int clFlush(cl_command_queue queue) {
    ENTER();
    if (!usable(queue, QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    flush(queue);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue) {
    ENTER();
    if (!usable(queue, QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    flush(queue);
    await_idle();
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    ENTER();
    cl_int result = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        if (!usable(events[i], EVENT)) return CL_INVALID_EVENT;
        while (events[i]->status > CL_COMPLETE) pthread_cond_wait(&changed, &lock);
        if (events[i]->status < 0) result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return result;
}

cl_int clGetEventInfo(cl_event event, cl_event_info parameter, INFO_PARAMETERS) {
    ENTER();
    if (parameter != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return answer(event, EVENT, parameter, INFO);
    return usable(event, EVENT) ? reply(&event->status, sizeof(cl_int), INFO) : CL_INVALID_EVENT;
}

/* Every command is queued at 100, submitted at 200, starts at 300 and ends at 400. */
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info stage, INFO_PARAMETERS) {
    ENTER();
    if (!usable(event, EVENT)) return CL_INVALID_EVENT;
    if (!event->profiled || event->status != CL_COMPLETE) return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_ulong time = 100 * (1 + stage - CL_PROFILING_COMMAND_QUEUED);
    return reply(&time, sizeof time, INFO);
}

cl_int clSetEventCallback(cl_event event, cl_int status, void (*function)(cl_event, cl_int, void *),
                          void *user_data) {
    ENTER();
    if (!usable(event, EVENT)) return CL_INVALID_EVENT;
    Callback *callback = malloc(sizeof *callback);
    *callback = (Callback){event->callbacks, NULL, function, event, user_data, event->status};
    event->callbacks = callback;
    if (event->status <= CL_COMPLETE) schedule(&event->callbacks);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error_out) {
    ENTER_CREATOR();
    if (!usable(context, CONTEXT)) return refuse(CL_INVALID_CONTEXT, error_out);
    return succeed(new_event(context, NULL, CL_COMMAND_USER), error_out);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
    ENTER();
    if (!usable(event, EVENT)) return CL_INVALID_EVENT;
    if (event->status <= CL_COMPLETE) return CL_INVALID_OPERATION;
    end(event, status);
    return CL_SUCCESS;
}

typedef struct {
    void (*function)(void *);
    cl_uint count;
    cl_mem buffers[MOST_NATIVE_BUFFERS];
    _Alignas(16) char arguments[];
} NativeCall;

static void *run_native(void *argument) {
    NativeCall *native = argument;
    native->function(native->arguments);
    LOCK();
    for (cl_uint i = 0; i < native->count; i++) drop(native->buffers[i]);
    free(native);
    become_less_busy();
    return NULL;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                             size_t size, cl_uint count, const cl_mem *buffers,
                             const void **places, EVENT_PARAMETERS) {
    ENTER();
    if (count > MOST_NATIVE_BUFFERS) return CL_OUT_OF_RESOURCES;
    for (cl_uint i = 0; i < count; i++)
        if (!accessible(buffers[i])) return CL_INVALID_MEM_OBJECT;
    busy++;
    Command command = submit(queue, CL_COMMAND_NATIVE_KERNEL, false, EVENTS);
    if (!command.runs) {
        become_less_busy();
        return command.error;
    }
    NativeCall *native = malloc(sizeof *native + size);
    *native = (NativeCall){.function = function, .count = count};
    memcpy(native->arguments, arguments, size);
    for (cl_uint i = 0; i < count; i++) {
        hold(native->buffers[i] = buffers[i]);
        size_t offset = (const char *)places[i] - (const char *)arguments;
        memcpy(native->arguments + offset, &buffers[i]->data, sizeof(void *));
    }
    pthread_t thread;
    pthread_create(&thread, NULL, run_native, native);
    pthread_detach(thread);
    return CL_SUCCESS;
}
