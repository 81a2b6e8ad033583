/* Creating buffers, images, pipes and SVM, within a capacity that tests can set. */
#include "fake.h"

#include <stdint.h>

#define ALIGNMENT 128

typedef struct Allocation {
    struct Allocation *next;
    char *data;
    size_t size;
} Allocation;

static const cl_image_format FORMATS[] = {
    {CL_RGBA, CL_UNORM_INT8}, {CL_RGBA, CL_UNSIGNED_INT8}, {CL_RGBA, CL_FLOAT}, {CL_R, CL_FLOAT},
};

static size_t used, room = SIZE_MAX, pinned_room = SIZE_MAX;
static Allocation *allocations;

void fake_limit_memory(size_t device_bytes, size_t pinned_bytes) {
    LOCK();
    room = device_bytes;
    pinned_room = pinned_bytes;
}

/* New memory holds a pattern, so that a transfer that never happened is noticed. */
static char *allocate(size_t size) {
    if (used + size > room) return NULL;
    used += size;
    size_t rounded = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return memset(aligned_alloc(ALIGNMENT, rounded), 0xAB, size);
}

static void deallocate(char *data, size_t size) {
    used -= size;
    free(data);
}

static void destroy_memory(void *handle) {
    cl_mem memory = handle;
    if (memory->owns_data) deallocate(memory->data, memory->size);
    if (memory->flags & CL_MEM_ALLOC_HOST_PTR) pinned_room += memory->size;
    free(memory->shadow);
}

static cl_mem new_memory(void *parent, cl_mem_flags flags, size_t size, char *data) {
    cl_mem memory = new_object(MEMORY, sizeof *memory, parent);
    memory->base.destroy = destroy_memory;
    memory->flags = flags;
    memory->size = size;
    memory->data = data;
    SET_ANSWER(memory, CL_MEM_SIZE, size_t, size);
    return memory;
}

cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                  cl_int *error_out) {
    if (!usable(context, CONTEXT)) return refuse(CL_INVALID_CONTEXT, error_out);
    if (!size) return refuse(CL_INVALID_BUFFER_SIZE, error_out);
    bool wraps = flags & CL_MEM_USE_HOST_PTR, pinned = flags & CL_MEM_ALLOC_HOST_PTR;
    if (pinned && size > pinned_room) return refuse(CL_OUT_OF_HOST_MEMORY, error_out);
    char *data = wraps ? host : allocate(size);
    if (!data) return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, error_out);
    if (pinned) pinned_room -= size;
    if (flags & CL_MEM_COPY_HOST_PTR) memcpy(data, host, size);
    cl_mem memory = new_memory(context, flags, size, data);
    memory->owns_data = !wraps;
    SET_ANSWER(memory, CL_MEM_TYPE, cl_uint, CL_MEM_OBJECT_BUFFER);
    SET_ANSWER(memory, CL_MEM_FLAGS, cl_mem_flags, flags);
    SET_ANSWER(memory, CL_MEM_CONTEXT, cl_context, context);
    SET_ANSWER(memory, CL_MEM_HOST_PTR, void *, wraps ? host : NULL);
    SET_ANSWER(memory, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, NULL);
    return succeed(memory, error_out);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error_out) {
    ENTER_CREATOR();
    return new_buffer(context, flags, size, host, error_out);
}

static cl_mem with_properties(cl_mem memory, const cl_mem_properties *properties) {
    size_t length = 0;
    while (properties[length]) length += 2;
    if (memory) set_answer(memory, CL_MEM_PROPERTIES, properties, ++length * sizeof *properties);
    return memory;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host,
                                    cl_int *error_out) {
    ENTER_CREATOR();
    return with_properties(new_buffer(context, flags, size, host, error_out), properties);
}

cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *where, cl_int *error_out) {
    ENTER_CREATOR();
    const cl_buffer_region *region = where;
    if (!usable(whole, MEMORY)) return refuse(CL_INVALID_MEM_OBJECT, error_out);
    if (region->origin + region->size > whole->size) return refuse(CL_INVALID_VALUE, error_out);
    if (region->origin % ALIGNMENT) return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, error_out);
    cl_mem part = new_memory(whole, flags, region->size, whole->data + region->origin);
    SET_ANSWER(part, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, whole);
    SET_ANSWER(part, CL_MEM_OFFSET, size_t, region->origin);
    return succeed(part, error_out);
}

static size_t at_least_one(size_t length) { return length ? length : 1; }

cl_mem new_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                 const cl_image_desc *description, void *host, cl_int *error_out) {
    size_t channel_size = format->image_channel_data_type == CL_FLOAT ? 4 : 1;
    size_t pixel_size = channel_size * (format->image_channel_order == CL_R ? 1 : 4);
    size_t row_pitch = pixel_size * description->image_width;
    size_t slice_pitch = row_pitch * at_least_one(description->image_height);
    size_t slices = at_least_one(description->image_depth + description->image_array_size);
    cl_mem buffer = description->buffer;
    if (buffer && !usable(buffer, MEMORY)) return refuse(CL_INVALID_MEM_OBJECT, error_out);
    cl_mem image = buffer ? new_memory(buffer, 0, buffer->size, buffer->data)
                          : new_buffer(context, flags, slice_pitch * slices, host, error_out);
    if (!image) return NULL;
    image->pixel_size = pixel_size;
    image->row_pitch = row_pitch;
    image->slice_pitch = slice_pitch;
    SET_ANSWER(image, CL_MEM_FLAGS, cl_mem_flags, flags);
    SET_ANSWER(image, CL_MEM_TYPE, cl_uint, description->image_type);
    set_answer(image, CL_IMAGE_FORMAT, format, sizeof *format);
    SET_ANSWER(image, CL_IMAGE_BUFFER, cl_mem, buffer);
    SET_ANSWER(image, CL_IMAGE_ELEMENT_SIZE, size_t, pixel_size);
    SET_ANSWER(image, CL_IMAGE_ROW_PITCH, size_t, row_pitch);
    SET_ANSWER(image, CL_IMAGE_WIDTH, size_t, description->image_width);
    SET_ANSWER(image, CL_IMAGE_HEIGHT, size_t, description->image_height);
    SET_ANSWER(image, CL_IMAGE_DEPTH, size_t, description->image_depth);
    SET_ANSWER(image, CL_IMAGE_ARRAY_SIZE, size_t, description->image_array_size);
    return succeed(image, error_out);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *error_out) {
    ENTER_CREATOR();
    return new_image(context, flags, format, description, host, error_out);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *description, void *host,
                                   cl_int *error_out) {
    ENTER_CREATOR();
    cl_mem image = new_image(context, flags, format, description, host, error_out);
    return with_properties(image, properties);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *out, cl_uint *count) {
    ENTER();
    if (!usable(context, CONTEXT)) return CL_INVALID_CONTEXT;
    if (count) *count = COUNT(FORMATS);
    return reply(FORMATS, sizeof FORMATS, capacity * sizeof *out, out, NULL);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                    const cl_pipe_properties *properties, cl_int *error_out) {
    ENTER_CREATOR();
    cl_mem pipe = new_buffer(context, flags, (size_t)packet_size * packets, NULL, error_out);
    if (!pipe) return NULL;
    SET_ANSWER(pipe, CL_MEM_TYPE, cl_uint, CL_MEM_OBJECT_PIPE);
    SET_ANSWER(pipe, CL_PIPE_PACKET_SIZE, cl_uint, packet_size);
    SET_ANSWER(pipe, CL_PIPE_MAX_PACKETS, cl_uint, packets);
    return pipe;
}

/* Whether a command may use a memory object now. */
bool accessible(cl_mem memory) {
    if (!usable(memory, MEMORY)) return false;
    if (memory->base.parent->kind == MEMORY) memory = (cl_mem)memory->base.parent;
    return !memory->gl || memory->acquired || misuse(false, "a GL object that is not acquired");
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    LOCK();
    char *data = call.error || !usable(context, CONTEXT) ? NULL : allocate(size);
    if (!data) return NULL;
    Allocation *allocation = malloc(sizeof *allocation);
    *allocation = (Allocation){allocations, data, size};
    allocations = allocation;
    return data;
}

static void free_svm(void *pointer) {
    Allocation **link = &allocations;
    while (*link && (*link)->data != pointer) link = &(*link)->next;
    Allocation *found = *link;
    if (!found) {
        misuse(0, "released twice");
        return;
    }
    *link = found->next;
    deallocate(found->data, found->size);
    free(found);
}

void clSVMFree(cl_context context, void *pointer) {
    LOCK();
    if (usable(context, CONTEXT)) free_svm(pointer);
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                        void (*function)(cl_command_queue, cl_uint, void *[], void *),
                        void *user_data, EVENT_PARAMETERS) {
    ENTER();
    Command command = submit(queue, CL_COMMAND_SVM_FREE, false, EVENTS);
    /* Like a release, it takes effect even if the command is made to fail. */
    for (cl_uint i = 0; i < count && !command.error; i++) free_svm(pointers[i]);
    return command.error;
}

bool is_svm(const void *pointer) {
    const char *byte = pointer;
    for (Allocation *each = allocations; each; each = each->next)
        if (each->data <= byte && byte < each->data + each->size) return true;
    return false;
}

int live_allocations(void) {
    int count = 0;
    for (Allocation *each = allocations; each; each = each->next) count++;
    return count;
}
