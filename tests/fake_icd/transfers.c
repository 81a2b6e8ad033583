/* The commands that move, fill and map memory. */
#include "fake.h"

/* A corner of a box of bytes, and the distances between its rows and its slices. */
typedef struct {
    char *start;
    size_t row_pitch, slice_pitch;
} Place;

typedef struct {
    size_t width, rows, slices;
} Box;

typedef struct Mapped {
    struct Mapped *next;
    Place on_host, on_device;
    Box box;
    bool writes;
} Mapped;

static void copy_box(Place to, Place from, Box box) {
    for (size_t z = 0; z < box.slices; z++)
        for (size_t y = 0; y < box.rows; y++)
            memmove(to.start + y * to.row_pitch + z * to.slice_pitch,
                    from.start + y * from.row_pitch + z * from.slice_pitch, box.width);
}

static void fill(char *start, size_t size, const void *pattern, size_t pattern_size) {
    for (size_t done = 0; done < size; done += pattern_size)
        memcpy(start + done, pattern, pattern_size);
}

static Box line(size_t size) { return (Box){size, 1, 1}; }

static Box box_of(const size_t *region, size_t unit) {
    return (Box){region[0] * unit, region[1], region[2]};
}

static Place packed(const void *start, Box box) {
    return (Place){(char *)start, box.width, box.width * box.rows};
}

static Place pitched(const void *base, const size_t *origin, size_t row, size_t slice, Box box) {
    row = row ? row : box.width;
    slice = slice ? slice : row * box.rows;
    return (Place){(char *)base + origin[0] + origin[1] * row + origin[2] * slice, row, slice};
}

static Place in_image(cl_mem image, const size_t *origin) {
    size_t bytes[] = {origin[0] * image->pixel_size, origin[1], origin[2]};
    return pitched(image->data, bytes, image->row_pitch, image->slice_pitch, line(0));
}

/* Whether a command may use this part of a memory object. */
static bool inside(cl_mem memory, Place place, Box box) {
    if (!accessible(memory)) return false;
    size_t reach = box.width + (box.rows - 1) * place.row_pitch;
    reach += (box.slices - 1) * place.slice_pitch;
    bool fits = box.width && place.start + reach <= memory->data + memory->size;
    return fits || misuse(false, "a region that is empty or out of bounds");
}

/* One end of a transfer. It has no memory object if it is on the host. */
typedef struct {
    cl_mem memory;
    Place place;
} End;

static End on_host(const void *start, Box box) { return (End){NULL, packed(start, box)}; }

static End at_offset(cl_mem buffer, size_t offset, Box box) {
    return (End){buffer, packed(buffer->data + offset, box)};
}

static End at_pixel(cl_mem image, const size_t *origin) {
    return (End){image, in_image(image, origin)};
}

static cl_int transfer(cl_command_queue queue, cl_command_type type, bool blocking, End from,
                       End to, Box box, EVENT_PARAMETERS) {
    if (from.memory && !inside(from.memory, from.place, box)) return CL_INVALID_VALUE;
    if (to.memory && !inside(to.memory, to.place, box)) return CL_INVALID_VALUE;
    SUBMIT(type, blocking);
    copy_box(to.place, from.place, box);
    return CL_SUCCESS;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = line(size);
    End from = at_offset(buffer, offset, box), to = on_host(host, box);
    return transfer(queue, CL_COMMAND_READ_BUFFER, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = line(size);
    End from = on_host(host, box), to = at_offset(buffer, offset, box);
    return transfer(queue, CL_COMMAND_WRITE_BUFFER, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size,
                           EVENT_PARAMETERS) {
    ENTER();
    Box box = line(size);
    End from = at_offset(source, source_offset, box), to = at_offset(target, target_offset, box);
    return transfer(queue, CL_COMMAND_COPY_BUFFER, false, from, to, box, EVENTS);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row, size_t slice, size_t host_row,
                               size_t host_slice, void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, 1);
    End from = {buffer, pitched(buffer->data, origin, row, slice, box)};
    End to = {NULL, pitched(host, host_origin, host_row, host_slice, box)};
    return transfer(queue, CL_COMMAND_READ_BUFFER_RECT, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row, size_t slice, size_t host_row,
                                size_t host_slice, const void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, 1);
    End from = {NULL, pitched(host, host_origin, host_row, host_slice, box)};
    End to = {buffer, pitched(buffer->data, origin, row, slice, box)};
    return transfer(queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t *source_origin, const size_t *target_origin,
                               const size_t *region, size_t source_row, size_t source_slice,
                               size_t target_row, size_t target_slice, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, 1);
    End from = {source, pitched(source->data, source_origin, source_row, source_slice, box)};
    End to = {target, pitched(target->data, target_origin, target_row, target_slice, box)};
    return transfer(queue, CL_COMMAND_COPY_BUFFER_RECT, false, from, to, box, EVENTS);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row, size_t slice,
                          void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, image->pixel_size);
    End from = at_pixel(image, origin), to = {NULL, pitched(host, (size_t[3]){0}, row, slice, box)};
    return transfer(queue, CL_COMMAND_READ_IMAGE, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                           const size_t *origin, const size_t *region, size_t row, size_t slice,
                           const void *host, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, image->pixel_size);
    End from = {NULL, pitched(host, (size_t[3]){0}, row, slice, box)}, to = at_pixel(image, origin);
    return transfer(queue, CL_COMMAND_WRITE_IMAGE, blocking, from, to, box, EVENTS);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t *source_origin, const size_t *target_origin,
                          const size_t *region, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, source->pixel_size);
    End from = at_pixel(source, source_origin), to = at_pixel(target, target_origin);
    return transfer(queue, CL_COMMAND_COPY_IMAGE, false, from, to, box, EVENTS);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset,
                                  EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, image->pixel_size);
    End from = at_pixel(image, origin), to = at_offset(buffer, offset, box);
    return transfer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, false, from, to, box, EVENTS);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, image->pixel_size);
    End from = at_offset(buffer, offset, box), to = at_pixel(image, origin);
    return transfer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, false, from, to, box, EVENTS);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, EVENT_PARAMETERS) {
    ENTER();
    End to = at_offset(buffer, offset, line(size));
    if (!inside(buffer, to.place, line(size))) return CL_INVALID_VALUE;
    if (offset % pattern_size || size % pattern_size) return CL_INVALID_VALUE;
    SUBMIT(CL_COMMAND_FILL_BUFFER, false);
    fill(to.place.start, size, pattern, pattern_size);
    return CL_SUCCESS;
}

/* Only for channels of type float, whose color is the pixel itself. */
cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color,
                          const size_t *origin, const size_t *region, EVENT_PARAMETERS) {
    ENTER();
    Box box = box_of(region, image->pixel_size);
    if (!inside(image, in_image(image, origin), box)) return CL_INVALID_VALUE;
    SUBMIT(CL_COMMAND_FILL_IMAGE, false);
    char row[box.width];
    fill(row, box.width, color, image->pixel_size);
    copy_box(in_image(image, origin), (Place){row, 0, 0}, box);
    return CL_SUCCESS;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, EVENT_PARAMETERS) {
    ENTER();
    for (cl_uint i = 0; i < count; i++)
        if (!accessible(objects[i])) return CL_INVALID_MEM_OBJECT;
    return submit(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, false, EVENTS).error;
}

/* As on a discrete GPU, a mapping is a copy, unless the memory is the host's anyway. */
static void *map(cl_command_queue queue, cl_command_type type, bool blocking, cl_map_flags flags,
                 End end, Box box, EVENT_PARAMETERS, cl_int *error_out) {
    cl_mem memory = end.memory;
    if (!inside(memory, end.place, box)) return refuse(CL_INVALID_VALUE, error_out);
    Command command = submit(queue, type, blocking, EVENTS);
    if (command.error) return refuse(command.error, error_out);
    Mapped *mapped = malloc(sizeof *mapped);
    *mapped = (Mapped){memory->mapped, end.place, end.place, box, false};
    memory->mapped = mapped;
    if (!(memory->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR))) {
        if (!memory->shadow) memory->shadow = calloc(1, memory->size);
        mapped->on_host.start = memory->shadow + (end.place.start - memory->data);
        mapped->writes = command.runs && flags != CL_MAP_READ;
        if (command.runs) copy_box(mapped->on_host, mapped->on_device, box);
    }
    return succeed(mapped->on_host.start, error_out);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, EVENT_PARAMETERS,
                         cl_int *error_out) {
    ENTER_CREATOR();
    End end = at_offset(buffer, offset, line(size));
    return map(queue, CL_COMMAND_MAP_BUFFER, blocking, flags, end, line(size), EVENTS, error_out);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                        EVENT_PARAMETERS, cl_int *error_out) {
    ENTER_CREATOR();
    *row = image->row_pitch;
    *slice = image->slice_pitch;
    Box box = box_of(region, image->pixel_size);
    End end = at_pixel(image, origin);
    return map(queue, CL_COMMAND_MAP_IMAGE, blocking, flags, end, box, EVENTS, error_out);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                               EVENT_PARAMETERS) {
    ENTER();
    if (!accessible(memory)) return CL_INVALID_MEM_OBJECT;
    Mapped **link = &memory->mapped;
    while (*link && (*link)->on_host.start != pointer) link = &(*link)->next;
    Mapped *mapped = *link;
    if (!mapped) return misuse(CL_INVALID_VALUE, "a pointer that is not mapped");
    SUBMIT(CL_COMMAND_UNMAP_MEM_OBJECT, false);
    if (mapped->writes) copy_box(mapped->on_device, mapped->on_host, mapped->box);
    *link = mapped->next;
    free(mapped);
    return CL_SUCCESS;
}

#define CHECK_SVM(condition) \
    if (!(condition)) return misuse(CL_INVALID_VALUE, "SVM that is not allocated")

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                          size_t size, EVENT_PARAMETERS) {
    ENTER();
    CHECK_SVM(is_svm(to) || is_svm(from));
    SUBMIT(CL_COMMAND_SVM_MEMCPY, blocking);
    memcpy(to, from, size);
    return CL_SUCCESS;
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *pointer, const void *pattern,
                           size_t pattern_size, size_t size, EVENT_PARAMETERS) {
    ENTER();
    CHECK_SVM(is_svm(pointer));
    SUBMIT(CL_COMMAND_SVM_MEMFILL, false);
    fill(pointer, size, pattern, pattern_size);
    return CL_SUCCESS;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, EVENT_PARAMETERS) {
    ENTER();
    CHECK_SVM(is_svm(pointer));
    return submit(queue, CL_COMMAND_SVM_MAP, blocking, EVENTS).error;
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, EVENT_PARAMETERS) {
    ENTER();
    CHECK_SVM(is_svm(pointer));
    return submit(queue, CL_COMMAND_SVM_UNMAP, false, EVENTS).error;
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags,
                              EVENT_PARAMETERS) {
    ENTER();
    for (cl_uint i = 0; i < count; i++) CHECK_SVM(is_svm(pointers[i]));
    return submit(queue, CL_COMMAND_SVM_MIGRATE_MEM, false, EVENTS).error;
}
