/* The platform, its devices, contexts, queues and samplers. Python supplies the devices' info. */
#include "fake.h"

#define DEVICE_COUNT 2

static cl_platform_id platform;
static cl_device_id devices[DEVICE_COUNT];
static cl_command_queue default_device_queue;
static cl_ulong clock_ticks;

/* Make the platform and its devices, and give their handles to be described. */
void fake_start(void *handles[1 + DEVICE_COUNT]) {
    LOCK();
    handles[0] = platform = new_object(PLATFORM, sizeof(Object), NULL);
    for (int i = 0; i < DEVICE_COUNT; i++)
        handles[1 + i] = devices[i] = new_object(DEVICE, sizeof(Object), NULL);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *out, cl_uint *count) {
    ENTER();
    if (out) *out = platform;
    if (count) *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    LOCK();
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? clGetPlatformIDs : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    LOCK();
    bool known = strcmp(name, "clGetKernelSuggestedLocalWorkSizeKHR") == 0;
    return known && !call.error ? suggest_local_size : NULL;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
    ENTER();
    return usable(platform, PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

static bool has_type(cl_device_type type) {
    return type & *(const cl_device_type *)find_answer(devices[0], CL_DEVICE_TYPE, NULL);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *out, cl_uint *count) {
    ENTER();
    if (!has_type(type)) return CL_DEVICE_NOT_FOUND;
    if (count) *count = DEVICE_COUNT;
    return reply(devices, sizeof devices, capacity * sizeof *out, out, NULL);
}

/* Only CL_DEVICE_PARTITION_EQUALLY. */
cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint capacity, cl_device_id *out, cl_uint *count) {
    ENTER();
    if (!usable(device, DEVICE)) return CL_INVALID_DEVICE;
    cl_uint units = *(const cl_uint *)find_answer(device, CL_DEVICE_MAX_COMPUTE_UNITS, NULL);
    cl_uint parts = units / properties[1];
    if (out && capacity < parts) return CL_INVALID_VALUE;
    if (count) *count = parts;
    for (cl_uint i = 0; out && i < parts; i++) {
        out[i] = new_object(DEVICE, sizeof(Object), device);
        SET_ANSWER(out[i], CL_DEVICE_PARENT_DEVICE, cl_device_id, device);
        SET_ANSWER(out[i], CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, properties[1]);
    }
    return CL_SUCCESS;
}

/* Each reading advances the host's clock by 1000. The device's clock is 7 ahead. */
cl_int clGetHostTimer(cl_device_id device, cl_ulong *host) {
    ENTER();
    *host = clock_ticks += 1000;
    return usable(device, DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *on_device, cl_ulong *host) {
    ENTER();
    *host = clock_ticks += 1000;
    *on_device = *host + 7;
    return usable(device, DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static void drop_devices(void *handle) {
    cl_context context = handle;
    for (cl_uint i = 0; i < context->device_count; i++) drop(context->devices[i]);
}

typedef void (*Notify)(const char *, const void *, size_t, void *);

static cl_context new_context(const cl_context_properties *properties, cl_uint count,
                              const cl_device_id *members, Notify notify, void *user_data) {
    cl_context context = new_object(CONTEXT, sizeof *context, NULL);
    context->base.destroy = drop_devices;
    context->notify = notify;
    context->user_data = user_data;
    context->device_count = count;
    for (cl_uint i = 0; i < count; i++) hold(context->devices[i] = members[i]);
    size_t length = 0;
    for (; properties[length]; length += 2)
        context->shares_with_gl |= properties[length] != CL_CONTEXT_PLATFORM;
    set_answer(context, CL_CONTEXT_PROPERTIES, properties, (length + 1) * sizeof *properties);
    set_answer(context, CL_CONTEXT_DEVICES, members, count * sizeof *members);
    return context;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *members, Notify notify, void *user_data,
                           cl_int *error_out) {
    ENTER_CREATOR();
    for (cl_uint i = 0; i < count; i++)
        if (!usable(members[i], DEVICE)) return refuse(CL_INVALID_DEVICE, error_out);
    return succeed(new_context(properties, count, members, notify, user_data), error_out);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   Notify notify, void *user_data, cl_int *error_out) {
    ENTER_CREATOR();
    if (!has_type(type)) return refuse(CL_DEVICE_NOT_FOUND, error_out);
    return succeed(new_context(properties, DEVICE_COUNT, devices, notify, user_data), error_out);
}

void fake_notify(cl_context context, const char *message) {
    context->notify(message, NULL, 0, context->user_data);
}

/* The value of a key in a list of properties, which may be NULL. */
static cl_ulong property(const cl_ulong *properties, cl_ulong key, cl_ulong otherwise) {
    for (; properties && properties[0]; properties += 2)
        if (properties[0] == key) return properties[1];
    return otherwise;
}

static void forget_default(void *queue) {
    if (default_device_queue == queue) default_device_queue = NULL;
}

static cl_command_queue new_queue(cl_context context, cl_device_id device, cl_bitfield flags,
                                  cl_uint size, cl_int *error_out) {
    if (!usable(context, CONTEXT)) return refuse(CL_INVALID_CONTEXT, error_out);
    if (!usable(device, DEVICE)) return refuse(CL_INVALID_DEVICE, error_out);
    cl_command_queue queue = new_object(QUEUE, sizeof(Object), context);
    ((Object *)queue)->destroy = forget_default;
    SET_ANSWER(queue, CL_QUEUE_CONTEXT, cl_context, context);
    SET_ANSWER(queue, CL_QUEUE_DEVICE, cl_device_id, device);
    SET_ANSWER(queue, CL_QUEUE_PROPERTIES, cl_bitfield, flags);
    if (flags & CL_QUEUE_ON_DEVICE) SET_ANSWER(queue, CL_QUEUE_SIZE, cl_uint, size);
    if (flags & CL_QUEUE_ON_DEVICE_DEFAULT && !default_device_queue) default_device_queue = queue;
    return succeed(queue, error_out);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_bitfield flags,
                                      cl_int *error_out) {
    ENTER_CREATOR();
    return new_queue(context, device, flags, 0, error_out);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *error_out) {
    ENTER_CREATOR();
    cl_bitfield flags = property(properties, CL_QUEUE_PROPERTIES, 0);
    return new_queue(context, device, flags, property(properties, CL_QUEUE_SIZE, 1024), error_out);
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue queue) {
    ENTER();
    if (!usable(context, CONTEXT) || !usable(device, DEVICE) || !usable(queue, QUEUE))
        return CL_INVALID_VALUE;
    default_device_queue = queue;
    return CL_SUCCESS;
}

cl_command_queue fake_default_device_queue(void) { return default_device_queue; }

static cl_sampler new_sampler(cl_context context, cl_bool normalized, cl_uint addressing,
                              cl_uint filter, cl_int *error_out) {
    if (!usable(context, CONTEXT)) return refuse(CL_INVALID_CONTEXT, error_out);
    cl_sampler sampler = new_object(SAMPLER, sizeof(Object), context);
    SET_ANSWER(sampler, CL_SAMPLER_CONTEXT, cl_context, context);
    SET_ANSWER(sampler, CL_SAMPLER_NORMALIZED_COORDS, cl_bool, normalized);
    SET_ANSWER(sampler, CL_SAMPLER_ADDRESSING_MODE, cl_uint, addressing);
    SET_ANSWER(sampler, CL_SAMPLER_FILTER_MODE, cl_uint, filter);
    return succeed(sampler, error_out);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *error_out) {
    ENTER_CREATOR();
    return new_sampler(context, normalized, addressing, filter, error_out);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *properties,
                                         cl_int *error_out) {
    ENTER_CREATOR();
    return new_sampler(context, property(properties, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
                       property(properties, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
                       property(properties, CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST), error_out);
}
