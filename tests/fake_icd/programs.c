/* Programs and kernels. There is no compiler: a program has those of the kernels below whose
 * names are in its text, and its binary is that text. A text with "#error" does not build. */
#include "fake.h"

#define MOST_PARAMETERS 2

typedef struct {
    const char *name, *type;
    cl_uint space, access;
} Parameter;

typedef struct {
    bool is_set;
    cl_mem memory;
    void *pointer;
    cl_int value;
} Argument;

typedef struct {
    const char *name;
    void (*run)(cl_kernel kernel, size_t count);
    cl_uint count;
    Parameter parameters[MOST_PARAMETERS];
} Definition;

struct _cl_program {
    Object base;
    char *text;
    size_t length;
    bool built;
    cl_int constant; /* specialization constant 0 */
};

struct _cl_kernel {
    Object base;
    const Definition *definition;
    Argument arguments[MOST_PARAMETERS];
};

/* x[i] += amount + the specialization constant */
static void add(cl_kernel kernel, size_t count) {
    cl_int *x = kernel->arguments[0].pointer;
    cl_int amount = kernel->arguments[1].value + ((cl_program)kernel->base.parent)->constant;
    for (size_t i = 0; i < count; i++) x[i] += amount;
}

/* Sets every bit of an image. */
static void paint(cl_kernel kernel, size_t count) {
    cl_mem image = kernel->arguments[0].memory;
    memset(image->data, 0xFF, count * image->pixel_size);
}

/* clwrap's layout probe learns that its type is declared, is not built in, and has 4 bytes. It
 * learns nothing of the fields, so it goes on to try its other ways. */
static void probe(cl_kernel kernel, size_t count) {
    cl_mem answers = kernel->arguments[0].memory;
    static const cl_uint known[] = {1, 0, 4, 4};
    memcpy(answers->data, known, answers->size < sizeof known ? answers->size : sizeof known);
}

#define POINTER(name, type) {name, type, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE}
#define VALUE(name, type) {name, type, CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE}
#define IMAGE(name) \
    {name, "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY}

static const Definition DEFINITIONS[] = {
    {"add", add, 2, {POINTER("x", "int*"), VALUE("amount", "int")}},
    {"paint", paint, 2, {IMAGE("image"), VALUE("time", "float")}},
    {"clwrap_probe", probe, 1, {POINTER("out", "uint*")}},
};

static bool mentions(cl_program program, const char *word) {
    return memmem(program->text, program->length, word, strlen(word));
}

static void append(cl_program program, const void *text, size_t length) {
    program->text = realloc(program->text, program->length + length);
    memcpy(program->text + program->length, text, length);
    program->length += length;
}

static void set_build(cl_program program, cl_int status, cl_uint type, const char *options) {
    program->built = type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    SET_ANSWER(program, CL_PROGRAM_BUILD_STATUS, cl_int, status);
    SET_ANSWER(program, CL_PROGRAM_BINARY_TYPE, cl_uint, type);
    SET_TEXT(program, CL_PROGRAM_BUILD_OPTIONS, options);
    SET_TEXT(program, CL_PROGRAM_BUILD_LOG, status == CL_BUILD_ERROR ? "error: as asked" : "");
    char names[128] = "";
    size_t count = 0;
    for (size_t i = 0; i < COUNT(DEFINITIONS); i++)
        if (mentions(program, DEFINITIONS[i].name))
            strcat(strcat(names, count++ ? ";" : ""), DEFINITIONS[i].name);
    SET_ANSWER(program, CL_PROGRAM_NUM_KERNELS, size_t, count);
    SET_TEXT(program, CL_PROGRAM_KERNEL_NAMES, names);
}

static cl_program new_program(cl_context context, const void *text, size_t length,
                              cl_int *error_out) {
    if (!usable(context, CONTEXT)) return refuse(CL_INVALID_CONTEXT, error_out);
    cl_program program = new_object(PROGRAM, sizeof *program, context);
    append(program, text, length);
    SET_ANSWER(program, CL_PROGRAM_CONTEXT, cl_context, context);
    size_t size = context->device_count * sizeof(cl_device_id);
    set_answer(program, CL_PROGRAM_DEVICES, context->devices, size);
    set_build(program, CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE, "");
    return succeed(program, error_out);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error_out) {
    ENTER_CREATOR();
    if (count != 1 || lengths) return refuse(CL_INVALID_VALUE, error_out);
    return new_program(context, strings[0], strlen(strings[0]), error_out);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error_out) {
    ENTER_CREATOR();
    return new_program(context, binaries[0], lengths[0], error_out);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *error_out) {
    ENTER_CREATOR();
    return new_program(context, il, length, error_out);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *error_out) {
    ENTER_CREATOR();
    cl_program program = new_program(context, names, strlen(names), error_out);
    if (program) set_build(program, CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, "");
    return program;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value) {
    ENTER();
    if (!usable(program, PROGRAM)) return CL_INVALID_PROGRAM;
    if (id != 0) return CL_INVALID_SPEC_ID;
    if (size != sizeof program->constant) return CL_INVALID_VALUE;
    memcpy(&program->constant, value, size);
    return CL_SUCCESS;
}

typedef void (*Notify)(cl_program, void *);

static cl_int build(cl_program program, cl_uint type, const char *options, cl_int failure) {
    if (!usable(program, PROGRAM)) return CL_INVALID_PROGRAM;
    bool fails = mentions(program, "#error");
    if (fails) set_build(program, CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE, options);
    else set_build(program, CL_BUILD_SUCCESS, type, options);
    return fails ? failure : CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, Notify notify, void *user_data) {
    ENTER();
    return build(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, options, CL_BUILD_PROGRAM_FAILURE);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **names, Notify notify, void *user_data) {
    ENTER();
    for (cl_uint i = 0; i < header_count; i++)
        if (!usable(headers[i], PROGRAM)) return CL_INVALID_PROGRAM;
    cl_uint type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    return build(program, type, options, CL_COMPILE_PROGRAM_FAILURE);
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         Notify notify, void *user_data, cl_int *error_out) {
    ENTER_CREATOR();
    for (cl_uint i = 0; i < input_count; i++)
        if (!usable(inputs[i], PROGRAM)) return refuse(CL_INVALID_PROGRAM, error_out);
    cl_program program = new_program(context, "\n", 1, error_out);
    if (!program) return NULL;
    for (cl_uint i = 0; i < input_count; i++) append(program, inputs[i]->text, inputs[i]->length);
    set_build(program, CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, options);
    return program;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info parameter, INFO_PARAMETERS) {
    ENTER();
    if (parameter != CL_PROGRAM_BINARY_SIZES && parameter != CL_PROGRAM_BINARIES)
        return answer(program, PROGRAM, parameter, INFO);
    if (!usable(program, PROGRAM)) return CL_INVALID_PROGRAM;
    cl_uint count = ((cl_context)program->base.parent)->device_count;
    size_t sizes[count];
    for (cl_uint i = 0; i < count; i++) sizes[i] = program->length;
    if (parameter == CL_PROGRAM_BINARY_SIZES) return reply(sizes, sizeof sizes, INFO);
    for (cl_uint i = 0; i < count; i++) memcpy(((char **)out)[i], program->text, program->length);
    return CL_SUCCESS;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info parameter, INFO_PARAMETERS) {
    ENTER();
    return usable(device, DEVICE) ? answer(program, PROGRAM, parameter, INFO) : CL_INVALID_DEVICE;
}

static cl_kernel new_kernel(cl_program program, const Definition *definition) {
    cl_kernel kernel = new_object(KERNEL, sizeof *kernel, program);
    kernel->definition = definition;
    SET_TEXT(kernel, CL_KERNEL_FUNCTION_NAME, definition->name);
    SET_ANSWER(kernel, CL_KERNEL_NUM_ARGS, cl_uint, definition->count);
    SET_ANSWER(kernel, CL_KERNEL_CONTEXT, void *, program->base.parent);
    SET_ANSWER(kernel, CL_KERNEL_PROGRAM, cl_program, program);
    SET_ANSWER(kernel, CL_KERNEL_WORK_GROUP_SIZE, size_t, 256);
    SET_ANSWER(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, 32);
    SET_ANSWER(kernel, CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, 0);
    SET_ANSWER(kernel, CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, 0);
    set_answer(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, (size_t[3]){0}, sizeof(size_t[3]));
    return kernel;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error_out) {
    ENTER_CREATOR();
    if (!usable(program, PROGRAM)) return refuse(CL_INVALID_PROGRAM, error_out);
    if (!program->built) return refuse(CL_INVALID_PROGRAM_EXECUTABLE, error_out);
    for (size_t i = 0; i < COUNT(DEFINITIONS); i++)
        if (strcmp(DEFINITIONS[i].name, name) == 0 && mentions(program, name))
            return succeed(new_kernel(program, &DEFINITIONS[i]), error_out);
    return refuse(CL_INVALID_KERNEL_NAME, error_out);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *out,
                                cl_uint *count_out) {
    ENTER();
    if (!usable(program, PROGRAM)) return CL_INVALID_PROGRAM;
    if (!program->built) return CL_INVALID_PROGRAM_EXECUTABLE;
    size_t count = *(const size_t *)find_answer(program, CL_PROGRAM_NUM_KERNELS, NULL);
    if (out && capacity < count) return CL_INVALID_VALUE;
    if (count_out) *count_out = count;
    for (size_t i = 0; out && i < COUNT(DEFINITIONS); i++)
        if (mentions(program, DEFINITIONS[i].name)) *out++ = new_kernel(program, &DEFINITIONS[i]);
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *error_out) {
    ENTER_CREATOR();
    if (!usable(kernel, KERNEL)) return refuse(CL_INVALID_KERNEL, error_out);
    cl_kernel clone = new_kernel((cl_program)kernel->base.parent, kernel->definition);
    memcpy(clone->arguments, kernel->arguments, sizeof clone->arguments);
    return succeed(clone, error_out);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info wanted,
                          INFO_PARAMETERS) {
    ENTER();
    if (!usable(kernel, KERNEL)) return CL_INVALID_KERNEL;
    if (index >= kernel->definition->count) return CL_INVALID_ARG_INDEX;
    const Parameter *parameter = &kernel->definition->parameters[index];
    switch (wanted) {
    case CL_KERNEL_ARG_NAME: return reply(parameter->name, strlen(parameter->name) + 1, INFO);
    case CL_KERNEL_ARG_TYPE_NAME: return reply(parameter->type, strlen(parameter->type) + 1, INFO);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return reply(&parameter->space, sizeof(cl_uint), INFO);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return reply(&parameter->access, sizeof(cl_uint), INFO);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return reply(&(cl_bitfield){0}, sizeof(cl_bitfield), INFO);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info parameter, INFO_PARAMETERS) {
    ENTER();
    return usable(device, DEVICE) ? answer(kernel, KERNEL, parameter, INFO) : CL_INVALID_DEVICE;
}

/* Sub-groups have 32 work items, and a work group has at most 8 of them. */
cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info parameter, size_t given_size,
                               const void *given, INFO_PARAMETERS) {
    ENTER();
    if (!usable(kernel, KERNEL) || !usable(device, DEVICE)) return CL_INVALID_VALUE;
    size_t items = 1;
    for (size_t i = 0; i < given_size / sizeof(size_t); i++) items *= ((const size_t *)given)[i];
    size_t result = parameter == CL_KERNEL_MAX_NUM_SUB_GROUPS ? 8 : 32;
    if (parameter == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) result = (items + 31) / 32;
    return reply(&result, sizeof result, INFO);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    ENTER();
    if (!usable(kernel, KERNEL)) return CL_INVALID_KERNEL;
    if (index >= kernel->definition->count) return CL_INVALID_ARG_INDEX;
    bool is_value = kernel->definition->parameters[index].space == CL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (size != (is_value ? sizeof(cl_int) : sizeof(cl_mem))) return CL_INVALID_ARG_SIZE;
    Argument argument = {.is_set = true};
    memcpy(is_value ? (void *)&argument.value : &argument.memory, value, size);
    if (!is_value && !usable(argument.memory, MEMORY)) return CL_INVALID_MEM_OBJECT;
    if (!is_value) argument.pointer = argument.memory->data;
    kernel->arguments[index] = argument;
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    ENTER();
    if (!usable(kernel, KERNEL)) return CL_INVALID_KERNEL;
    if (index >= kernel->definition->count) return CL_INVALID_ARG_INDEX;
    kernel->arguments[index] = (Argument){.is_set = true, .pointer = (void *)pointer};
    return CL_SUCCESS;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info parameter, size_t size,
                           const void *value) {
    ENTER();
    if (!usable(kernel, KERNEL)) return CL_INVALID_KERNEL;
    for (size_t i = 0; i < size / sizeof(void *); i++)
        if (!is_svm(((void *const *)value)[i])) return misuse(CL_INVALID_VALUE, "freed SVM");
    return CL_SUCCESS;
}

static cl_int check_arguments(cl_kernel kernel) {
    if (!usable(kernel, KERNEL)) return CL_INVALID_KERNEL;
    for (cl_uint i = 0; i < kernel->definition->count; i++) {
        const Argument *argument = &kernel->arguments[i];
        if (!argument->is_set) return misuse(CL_INVALID_KERNEL_ARGS, "an argument is not set");
        if (argument->memory && !accessible(argument->memory)) return CL_INVALID_MEM_OBJECT;
        if (!argument->memory && argument->pointer && !is_svm(argument->pointer))
            return misuse(CL_INVALID_KERNEL_ARGS, "freed SVM");
    }
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *size, const size_t *local_size,
                              EVENT_PARAMETERS) {
    ENTER();
    cl_int error = check_arguments(kernel);
    if (error) return error;
    size_t count = 1;
    for (cl_uint i = 0; i < dimensions; i++) count *= size[i];
    SUBMIT(CL_COMMAND_NDRANGE_KERNEL, false);
    kernel->definition->run(kernel, count);
    return CL_SUCCESS;
}

/* Suggests half of each length. */
cl_int suggest_local_size(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                          const size_t *offset, const size_t *size, size_t *local_size) {
    LOCK_AS("clGetKernelSuggestedLocalWorkSize");
    if (call.error) return call.error;
    if (!usable(queue, QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    for (cl_uint i = 0; i < dimensions; i++) local_size[i] = (size[i] + 1) / 2;
    return check_arguments(kernel);
}
