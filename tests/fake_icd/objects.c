/* Reference counts, destructor callbacks, and the answers to info queries. */
#include "fake.h"

typedef struct Answer {
    struct Answer *next;
    cl_uint parameter;
    size_t size;
    char value[];
} Answer;

static const struct {
    cl_int invalid;
    cl_uint reference_count;
} KINDS[] = {
    [PLATFORM] = {CL_INVALID_PLATFORM, 0},
    [DEVICE] = {CL_INVALID_DEVICE, CL_DEVICE_REFERENCE_COUNT},
    [CONTEXT] = {CL_INVALID_CONTEXT, CL_CONTEXT_REFERENCE_COUNT},
    [QUEUE] = {CL_INVALID_COMMAND_QUEUE, CL_QUEUE_REFERENCE_COUNT},
    [MEMORY] = {CL_INVALID_MEM_OBJECT, CL_MEM_REFERENCE_COUNT},
    [SAMPLER] = {CL_INVALID_SAMPLER, CL_SAMPLER_REFERENCE_COUNT},
    [PROGRAM] = {CL_INVALID_PROGRAM, CL_PROGRAM_REFERENCE_COUNT},
    [KERNEL] = {CL_INVALID_KERNEL, CL_KERNEL_REFERENCE_COUNT},
    [EVENT] = {CL_INVALID_EVENT, CL_EVENT_REFERENCE_COUNT},
};

static int references[COUNT(KINDS)];

void *new_object(Kind kind, size_t size, void *parent) {
    Object *object = calloc(1, size);
    *object = (Object){.dispatch = dispatch_table, .kind = kind, .parent = parent};
    object->permanent = kind == PLATFORM || (kind == DEVICE && !parent);
    object->references = 1;
    references[kind] += !object->permanent;
    if (parent) hold(parent);
    return object;
}

/* An object that only other objects keep alive can still be reached through their queries. */
static bool exists(const Object *object, Kind kind) {
    if (!object || object->dispatch != dispatch_table || object->kind != kind)
        return misuse(false, "a handle of the wrong kind");
    return object->references + object->holds > 0 || misuse(false, "use after release");
}

bool usable(const void *handle, Kind kind) {
    const Object *object = handle;
    return exists(object, kind) && (object->references > 0 || misuse(false, "use after release"));
}

static void destroy_if_unused(Object *object) {
    if (object->references || object->holds) return;
    if (object->destroy) object->destroy(object);
    schedule(&object->destructors);
    if (object->parent) drop(object->parent);
}

void hold(void *object) { ((Object *)object)->holds++; }

void drop(void *object) {
    ((Object *)object)->holds--;
    destroy_if_unused(object);
}

static cl_int retain(Object *object, Kind kind) {
    if (!exists(object, kind)) return KINDS[kind].invalid;
    if (!object->permanent) object->references++, references[kind]++;
    return CL_SUCCESS;
}

/* A release that is made to fail still takes effect: no caller could do anything about it. */
static cl_int release(Object *object, Kind kind, cl_int injected) {
    if (object && object->kind == kind && !object->references)
        return misuse(KINDS[kind].invalid, "released twice");
    if (!exists(object, kind)) return KINDS[kind].invalid;
    if (!object->permanent) object->references--, references[kind]--;
    destroy_if_unused(object);
    return injected;
}

#define REFERENCE_COUNTED(Name, type, kind)                 \
    cl_int clRetain##Name(type object) {                    \
        ENTER();                                            \
        return retain((Object *)object, kind);              \
    }                                                       \
    cl_int clRelease##Name(type object) {                   \
        LOCK();                                             \
        return release((Object *)object, kind, call.error); \
    }

REFERENCE_COUNTED(Device, cl_device_id, DEVICE)
REFERENCE_COUNTED(Context, cl_context, CONTEXT)
REFERENCE_COUNTED(CommandQueue, cl_command_queue, QUEUE)
REFERENCE_COUNTED(MemObject, cl_mem, MEMORY)
REFERENCE_COUNTED(Sampler, cl_sampler, SAMPLER)
REFERENCE_COUNTED(Program, cl_program, PROGRAM)
REFERENCE_COUNTED(Kernel, cl_kernel, KERNEL)
REFERENCE_COUNTED(Event, cl_event, EVENT)

static cl_int add_destructor(Object *object, Kind kind, void *function, void *user_data) {
    if (!usable(object, kind)) return KINDS[kind].invalid;
    Callback *callback = malloc(sizeof *callback);
    *callback = (Callback){object->destructors, function, NULL, object, user_data, 0};
    object->destructors = callback;
    return CL_SUCCESS;
}

#define DESTRUCTOR_SETTER(name, type, kind)                                   \
    cl_int name(type object, void (*function)(type, void *), void *user_data) { \
        ENTER();                                                              \
        return add_destructor((Object *)object, kind, function, user_data);   \
    }

DESTRUCTOR_SETTER(clSetContextDestructorCallback, cl_context, CONTEXT)
DESTRUCTOR_SETTER(clSetMemObjectDestructorCallback, cl_mem, MEMORY)
DESTRUCTOR_SETTER(clSetProgramReleaseCallback, cl_program, PROGRAM)

void set_answer(void *handle, cl_uint parameter, const void *value, size_t size) {
    Object *object = handle;
    Answer *added = malloc(sizeof *added + size);
    *added = (Answer){object->answers, parameter, size};
    if (size) memcpy(added->value, value, size);
    object->answers = added;
}

/* A sub-device or a sub-buffer answers as its parent does, unless it has an answer of its own. */
const void *find_answer(const void *handle, cl_uint parameter, size_t *size) {
    const Object *object = handle;
    for (Answer *each = object->answers; each; each = each->next) {
        if (each->parameter != parameter) continue;
        if (size) *size = each->size;
        return each->value;
    }
    bool inherits = object->parent && object->parent->kind == object->kind;
    return inherits ? find_answer(object->parent, parameter, size) : NULL;
}

cl_int reply(const void *value, size_t size, INFO_PARAMETERS) {
    if (out && capacity < size) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}

cl_int answer(const void *handle, Kind kind, cl_uint parameter, INFO_PARAMETERS) {
    const Object *object = handle;
    if (!exists(object, kind)) return KINDS[kind].invalid;
    if (parameter == KINDS[kind].reference_count)
        return reply(&object->references, sizeof(cl_uint), INFO);
    size_t size;
    const void *value = find_answer(object, parameter, &size);
    return value ? reply(value, size, INFO) : CL_INVALID_VALUE;
}

#define INFO_GETTER(name, type, kind)                                \
    cl_int name(type object, cl_uint parameter, INFO_PARAMETERS) { \
        ENTER();                                                     \
        return answer(object, kind, parameter, INFO);                \
    }

INFO_GETTER(clGetPlatformInfo, cl_platform_id, PLATFORM)
INFO_GETTER(clGetDeviceInfo, cl_device_id, DEVICE)
INFO_GETTER(clGetContextInfo, cl_context, CONTEXT)
INFO_GETTER(clGetCommandQueueInfo, cl_command_queue, QUEUE)
INFO_GETTER(clGetMemObjectInfo, cl_mem, MEMORY)
INFO_GETTER(clGetImageInfo, cl_mem, MEMORY)
INFO_GETTER(clGetPipeInfo, cl_mem, MEMORY)
INFO_GETTER(clGetGLTextureInfo, cl_mem, MEMORY)
INFO_GETTER(clGetSamplerInfo, cl_sampler, SAMPLER)
INFO_GETTER(clGetKernelInfo, cl_kernel, KERNEL)

void fake_set_answer(void *object, cl_uint parameter, const void *value, size_t size) {
    LOCK();
    set_answer(object, parameter, value, size);
}

/* The references that the program has to objects of a kind. After the last kind comes SVM. */
int fake_live(size_t kind) {
    LOCK();
    return kind < COUNT(KINDS) ? references[kind] : live_allocations();
}
