/* cl_khr_gl_sharing. A GL object is an array of the test's, which an acquisition copies in and a
 * release copies out, so data is wrong unless both happen, and in the right order. */
#include "fake.h"

#define MOST_GL_OBJECTS 32

typedef struct GLObject {
    cl_gl_object_type type;
    cl_GLuint name;
    cl_GLenum target;
    cl_image_desc description; /* a buffer has only a width, in bytes */
    void *data;
} GLObject;

static GLObject objects[MOST_GL_OBJECTS];
static int object_count;

/* Images are RGBA, with 8 bits to a channel. */
void fake_define_gl_object(cl_gl_object_type type, cl_GLuint name, cl_GLenum target,
                           cl_mem_object_type image_type, const size_t extent[4], void *data) {
    LOCK();
    cl_image_desc description = {image_type, extent[0], extent[1], extent[2], extent[3]};
    objects[object_count++] = (GLObject){type, name, target, description, data};
}

/* The devices for a GL context are kept as answers of the platform. */
cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info parameter,
                             INFO_PARAMETERS) {
    ENTER();
    if (properties[0] != CL_CONTEXT_PLATFORM || !properties[2] || !properties[3])
        return CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    return answer((void *)properties[1], PLATFORM, parameter, INFO);
}

static cl_mem share(cl_context context, cl_mem_flags flags, GLObject *object, cl_int *error_out) {
    if (!usable(context, CONTEXT) || !context->shares_with_gl)
        return refuse(CL_INVALID_CONTEXT, error_out);
    if (!object) return refuse(CL_INVALID_GL_OBJECT, error_out);
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_mem memory = object->type == CL_GL_OBJECT_BUFFER
        ? new_buffer(context, flags, object->description.image_width, NULL, error_out)
        : new_image(context, flags, &format, &object->description, NULL, error_out);
    if (memory) memory->gl = object;
    return memory;
}

/* A texture is known by its target, and anything else by its type. */
static GLObject *find(cl_GLuint name, cl_gl_object_type type, cl_GLenum target) {
    for (GLObject *each = objects; each < objects + object_count; each++)
        if (each->name == name && (target ? each->target == target : each->type == type))
            return each;
    return NULL;
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                            cl_int *error_out) {
    ENTER_CREATOR();
    return share(context, flags, find(name, CL_GL_OBJECT_BUFFER, 0), error_out);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                                  cl_int *error_out) {
    ENTER_CREATOR();
    return share(context, flags, find(name, CL_GL_OBJECT_RENDERBUFFER, 0), error_out);
}

/* A texture has levels 0 and 1, which are alike. */
cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint name, cl_int *error_out) {
    ENTER_CREATOR();
    if (level < 0 || level > 1) return refuse(CL_INVALID_MIP_LEVEL, error_out);
    cl_mem image = share(context, flags, find(name, 0, target), error_out);
    if (!image) return NULL;
    SET_ANSWER(image, CL_GL_TEXTURE_TARGET, cl_GLenum, target);
    SET_ANSWER(image, CL_GL_MIPMAP_LEVEL, cl_GLint, level);
    return image;
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name) {
    ENTER();
    if (!usable(memory, MEMORY)) return CL_INVALID_MEM_OBJECT;
    if (!memory->gl) return CL_INVALID_GL_OBJECT;
    if (type) *type = memory->gl->type;
    if (name) *name = memory->gl->name;
    return CL_SUCCESS;
}

static cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *list, bool to_opencl,
                        EVENT_PARAMETERS) {
    for (cl_uint i = 0; i < count; i++) {
        if (!usable(list[i], MEMORY)) return CL_INVALID_MEM_OBJECT;
        if (!list[i]->gl) return CL_INVALID_GL_OBJECT;
        if (list[i]->acquired == to_opencl)
            return misuse(CL_INVALID_OPERATION, to_opencl ? "acquired twice" : "not acquired");
    }
    cl_uint type = to_opencl ? CL_COMMAND_ACQUIRE_GL_OBJECTS : CL_COMMAND_RELEASE_GL_OBJECTS;
    Command command = submit(queue, type, false, EVENTS);
    for (cl_uint i = 0; i < count && !command.error; i++) {
        cl_mem memory = list[i];
        memory->acquired = to_opencl;
        if (command.runs && to_opencl) memcpy(memory->data, memory->gl->data, memory->size);
        if (command.runs && !to_opencl) memcpy(memory->gl->data, memory->data, memory->size);
    }
    return command.error;
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *list,
                                 EVENT_PARAMETERS) {
    ENTER();
    return hand_over(queue, count, list, true, EVENTS);
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *list,
                                 EVENT_PARAMETERS) {
    ENTER();
    return hand_over(queue, count, list, false, EVENTS);
}
