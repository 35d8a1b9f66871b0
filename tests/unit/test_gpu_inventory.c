/* The device list and each card's limits, on rigs that this machine is not. The functions below
 * take the place of CUDA's driver and the OpenCL loader, and the fatbins are said to be 12.9's. */
#include "tests/unit/home_support.h"

#include "gpu/cuda/driver.h"
#include "gpu/opencl/opencl.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

const struct gpu_image gpu_images[1];
const size_t gpu_image_count = 0;
const int gpu_cuda_version = 12090;
const int gpu_cuda_architectures[] = {61, 75, 80, 120, 0};

enum {
    AMD = 0x1002,
    INTEL = 0x8086,
    CARDS_MAX = 4,
    GIB = 1 << 30,
    STICKY_EXIT = 99,
};

/* One driver's view of a card. */
struct card {
    unsigned vendor, bus; /* no PCI address if the bus is 0 */
    unsigned platform;    /* OpenCL */
    int architecture;     /* CUDA; or minus the error that the card answers with */
    bool is_integrated, is_clover, is_rocm;
};

static struct rig {
    int cuda_version; /* 0 without a driver */
    struct card cuda[CARDS_MAX + 1], opencl[CARDS_MAX + 1];
} rig;

static int cuda_version(int *version)
{
    *version = rig.cuda_version;
    return 0;
}

static int cuda_count(int *count)
{
    for (*count = 0; rig.cuda[*count].bus;)
        ++*count;
    return 0;
}

static int cuda_device(int *device, int index)
{
    *device = index;
    return rig.cuda[index].architecture < 0 ? -rig.cuda[index].architecture : 0;
}

static int cuda_name(char *name, int size, int device)
{
    return snprintf(name, (size_t)size, "GeForce %d", device) < 0;
}

static int cuda_memory(size_t *bytes, int device)
{
    *bytes = (size_t)device * GIB;
    return 0;
}

static int cuda_attribute(int *value, int which, int device)
{
    const struct card *card = &rig.cuda[device];
    *value = which == CUDA_ATTRIBUTE_PCI_BUS ? (int)card->bus
             : which == CUDA_ATTRIBUTE_MAJOR ? card->architecture / 10
             : which == CUDA_ATTRIBUTE_MINOR ? card->architecture % 10
                                             : 0;
    return 0;
}

const struct cuda_driver *cuda_driver_get(struct error *error)
{
    static const struct cuda_driver driver = {
        .cuDriverGetVersion = cuda_version,
        .cuDeviceGetCount = cuda_count,
        .cuDeviceGet = cuda_device,
        .cuDeviceGetName = cuda_name,
        .cuDeviceTotalMem = cuda_memory,
        .cuDeviceGetAttribute = cuda_attribute,
    };
    return rig.cuda_version || error_set(error, "cuInit: no device files") ? &driver : NULL;
}

const char *cuda_driver_text(const struct cuda_driver *driver, int code)
{
    (void)driver, (void)code;
    return "the card does not answer";
}

/* NOLINTBEGIN(readability-inconsistent-declaration-*,readability-non-const-parameter) */
static char platforms[CARDS_MAX];

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    for (*count = 0; *count < room && *count < CARDS_MAX; ++*count)
        ids[*count] = (cl_platform_id)&platforms[*count];
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count)
{
    (void)type, (void)room;
    *count = 0;
    for (struct card *card = rig.opencl; card->vendor; card++)
        if (&platforms[card->platform] == (char *)platform)
            ids[(*count)++] = (cl_device_id)card;
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int answer(void *out, size_t room, const void *value, size_t size)
{
    if (size > room)
        return CL_INVALID_VALUE;
    memcpy(out, value, size);
    return CL_SUCCESS;
}

#define NUMBERS(type, ...) answer(out, room, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define TEXT(text) answer(out, room, text, strlen(text) + 1)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *out,
                       size_t *size)
{
    (void)size;
    const struct card *card = (const struct card *)device;
    switch (what) {
    case CL_DEVICE_TYPE:
        return NUMBERS(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
        return NUMBERS(cl_uint, card->vendor);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return NUMBERS(cl_bool, card->is_integrated);
    case CL_DEVICE_VERSION:
        return TEXT(card->is_clover ? "OpenCL 1.1 Mesa 22.3.6" : "OpenCL 2.0");
    case CL_DRIVER_VERSION:
        return TEXT("3602.0");
    case CL_DEVICE_NAME:
        return TEXT("gfx1030");
    case CL_DEVICE_BOARD_NAME_AMD:
        return TEXT("Radeon RX 6800");
    case CL_DEVICE_EXTENSIONS:
        return TEXT(card->is_rocm ? "cl_khr_pci_bus_info cl_amd_device_attribute_query"
                    : card->bus   ? "cl_khr_pci_bus_info"
                                  : "");
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return NUMBERS(cl_uint, 0, card->bus, 0, 0);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return NUMBERS(cl_uint, 30);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return NUMBERS(size_t, 256);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD:
        return NUMBERS(size_t, 1024);
    case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD:
        return NUMBERS(size_t, 6 << 20, 2 << 20);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return NUMBERS(cl_ulong, card->is_rocm ? 16 << 10 : 4 << 20);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return NUMBERS(cl_ulong, 64 << 10);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return NUMBERS(cl_ulong, 8ULL * GIB);
    default:
        return CL_INVALID_VALUE;
    }
}

/* A buffer is its size. As with NVIDIA, making one always works: memory is taken at first use. */
static const size_t really_free = 3ULL * GIB;

static void *new_object(size_t size, cl_int *code)
{
    size_t *object = test_malloc(sizeof *object);
    *object = size;
    *code = CL_SUCCESS;
    return object;
}

static cl_int release(void *object)
{
    test_free(object);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *code)
{
    (void)properties, (void)count, (void)devices, (void)notify, (void)data;
    return new_object(0, code);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    (void)context, (void)device, (void)properties;
    return new_object(0, code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    (void)context, (void)flags, (void)host;
    return new_object(size, code);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, cl_uint waits,
                                  const cl_event *events, cl_event *event)
{
    (void)queue, (void)flags, (void)waits, (void)events, (void)event;
    size_t total = 0;
    for (cl_uint i = 0; i < count; i++)
        total += *(const size_t *)objects[i];
    return total > really_free ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    return queue ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int clReleaseMemObject(cl_mem object)
{
    return release(object);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    return release(queue);
}

cl_int clReleaseContext(cl_context context)
{
    return release(context);
}

/* A program is some bytes. Compiling takes long enough for other threads to want it meanwhile. */
static char program[] = "machine code";
static atomic_uint compilations;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code)
{
    (void)context, (void)count, (void)texts, (void)lengths;
    compilations++;
    usleep(100000);
    *code = CL_SUCCESS;
    return (cl_program)program;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *code)
{
    (void)context, (void)count, (void)devices, (void)statuses, (void)code;
    bool is_whole = sizes[0] == sizeof program && !memcmp(binaries[0], program, sizeof program);
    return is_whole ? (cl_program)program : NULL;
}

cl_int clBuildProgram(cl_program built, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    (void)built, (void)count, (void)devices, (void)options, (void)notify, (void)data;
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program built, cl_program_info what, size_t room, void *out,
                        size_t *size)
{
    (void)size;
    return what == CL_PROGRAM_BINARY_SIZES
               ? NUMBERS(size_t, sizeof program)
               : answer(*(void **)out, sizeof program, built, sizeof program);
}

cl_int clReleaseProgram(cl_program built)
{
    return built ? CL_SUCCESS : CL_INVALID_PROGRAM;
}
/* NOLINTEND(readability-inconsistent-declaration-*,readability-non-const-parameter) */

static struct gpu_inventory *inventory;
static bool had_sticky_fault;

/* A process finds its OpenCL devices only once, so each rig gets a process. Returns the defaults.
 */
static const char *defaults_of(struct rig described)
{
    rig = described;
    pid_t child = fork();
    if (child == 0) {
        gpu_list(inventory);
        _exit(gpu_has_sticky_fault() ? STICKY_EXIT : 0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    had_sticky_fault = status == W_EXITCODE(STICKY_EXIT, 0);
    assert_true(status == 0 || had_sticky_fault);

    static struct error ids;
    ids.text[0] = '\0';
    for (size_t i = 0; i < inventory->count; i++)
        if (inventory->devices[i].is_default)
            error_format(&ids, "%s%s%s", ids.text, ids.text[0] ? " " : "",
                         inventory->devices[i].id);
    return ids.text;
}

static void cuda_takes_the_cards_that_its_kernels_and_driver_can_run(void **state)
{
    (void)state;
    static const struct {
        int driver, architecture;
        const char *refusal;
    } cases[] = {
        {12000, 61, NULL}, /* driver 525 */
        {12000, 86, NULL},
        {12000, 89, NULL},
        {12080, 120, NULL},
        {13000, 61, NULL},
        {13000, 130, NULL}, /* from PTX */
        {12020, 70, "runs CUDA 12.2, and this build needs 12.9"},
        {11080, 75, "runs CUDA 11.8, and this build needs 12.0"},
        {12090, 52, "is sm_52, and this build's CUDA kernels start at sm_61"},
        {12090, -1, "the card does not answer"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct card card = {.bus = 1, .architecture = cases[i].architecture};
        const char *defaults = defaults_of((struct rig){cases[i].driver, .cuda = {card}});
        assert_string_equal(defaults, cases[i].refusal ? "cpu" : "cuda:0");
        assert_int_equal(inventory->unusable_count, cases[i].refusal != NULL);
        if (cases[i].refusal) {
            assert_holds(inventory->unusable[0].note, cases[i].refusal);
            assert_holds(inventory->no_cuda.text, cases[i].refusal);
        }
    }
}

/* The codes are cuda.h's. */
static void only_faults_of_the_card_call_for_a_new_process(void **state)
{
    (void)state;
    static const struct {
        int code;
        bool is_sticky;
    } cases[] = {
        {2, false},   /* out of memory */
        {209, false}, /* no binary for the GPU */
        {214, true},  /* uncorrectable ECC error */
        {226, true},  /* contained */
        {700, true},  /* illegal address */
        {719, true},  /* launch failed */
        {999, true},  /* unknown */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        defaults_of((struct rig){12090, .cuda = {{.bus = 1, .architecture = -cases[i].code}}});
        assert_int_equal(had_sticky_fault, cases[i].is_sticky);
    }
}

static void a_card_that_cuda_cannot_take_mines_by_opencl_with_a_reason(void **state)
{
    (void)state;
    struct rig mixed = {12090,
                        {{.bus = 1, .architecture = 52}, {.bus = 2, .architecture = 86}},
                        {{GPU_VENDOR_NVIDIA, .bus = 1}, {GPU_VENDOR_NVIDIA, .bus = 2}}};
    assert_string_equal(defaults_of(mixed), "cuda:1 opencl:0");
    assert_string_equal(inventory->unusable[0].name, "GeForce 0");
    assert_string_equal(inventory->unusable[0].pci, "0000:01:00.0");
    for (size_t i = 0; i < inventory->count; i++)
        assert_string_equal(inventory->devices[i].note, "");

    mixed.cuda_version = 0;
    assert_string_equal(defaults_of(mixed), "opencl:0 opencl:1");
    assert_holds(inventory->devices[1].note, "slower than CUDA: cuInit: no device files");
}

static void a_card_under_two_drivers_mines_once(void **state)
{
    (void)state;
    const struct card mesa = {.vendor = AMD}, other = {AMD, .platform = 1};
    const struct card rocm = {AMD, .bus = 3, .platform = 1}, arc = {INTEL, .platform = 2};
    assert_string_equal(defaults_of((struct rig){.opencl = {mesa, rocm}}), "opencl:1");
    assert_holds(inventory->devices[0].note, "may be the same card as opencl:1");
    assert_string_equal(defaults_of((struct rig){.opencl = {mesa, mesa, other, other}}),
                        "opencl:0 opencl:1");
    assert_string_equal(defaults_of((struct rig){.opencl = {mesa, arc}}), "opencl:0 opencl:1");

    assert_string_equal(defaults_of((struct rig){.opencl = {{AMD, .is_clover = true}, other}}),
                        "opencl:1");
    assert_holds(inventory->unusable[0].note, "has OpenCL 1.1,");
}

static void an_integrated_gpu_mines_only_without_a_card(void **state)
{
    (void)state;
    const struct card integrated = {INTEL, .bus = 1, .is_integrated = true};
    assert_string_equal(defaults_of((struct rig){.opencl = {integrated}}), "opencl:0");
    assert_string_equal(defaults_of((struct rig){.opencl = {integrated, {AMD, .platform = 1}}}),
                        "opencl:1");
    assert_holds(inventory->devices[0].note, "integrated");
}

/* This process's own rig, for the tests that come after all those above. */
static struct gpu_context *open_card(unsigned index)
{
    rig = (struct rig){.opencl = {{AMD, .bus = 1, .is_rocm = true}, {INTEL, .bus = 2}}};
    gpu_list(inventory);
    struct error error;
    struct gpu_context *context = gpu_context_open(&error, &inventory->devices[index], 1, NULL);
    assert_non_null(context);
    return context;
}

static void amd_gives_its_real_limits_by_queries_of_its_own(void **state)
{
    (void)state;
    struct gpu_context *amd = open_card(0), *other = open_card(1);
    assert_string_equal(amd->identity,
                        "OpenCL, Radeon RX 6800, gfx1030, driver 3602.0, OpenCL 2.0");
    assert_int_equal(amd->max_threads, 1024);
    assert_int_equal(amd->free_bytes, 6ULL * GIB);
    assert_int_equal(amd->l2_bytes, 0);
    assert_int_equal(other->max_threads, 256);
    assert_int_equal(other->free_bytes, 8ULL * GIB);
    assert_int_equal(other->l2_bytes, 4 << 20);
    gpu_context_close(amd);
    gpu_context_close(other);
}

static void a_plan_shrinks_until_it_fits_the_memory_that_is_really_free(void **state)
{
    (void)state;
    struct gpu_context *context = open_card(1);
    do
        for (uint64_t i = 0; i < context->free_bytes / GIB; i++)
            context->backend->allocate(context, GIB);
    while (gpu_context_reclaim(context));
    assert_false(context->failed);
    assert_int_equal(context->allocated_bytes, really_free);

    gpu_context_fail(context, "another failure");
    context->backend->allocate(context, GIB);
    assert_false(gpu_context_reclaim(context));
    gpu_context_close(context);
}

static void *load_kernels(void *context)
{
    gpu_context_load(context, &(struct gpu_image){"test", 32, "source", "", NULL}, NULL);
    return NULL;
}

static void identical_cards_that_start_together_compile_once(void **state)
{
    (void)state;
    struct gpu_context *contexts[8];
    pthread_t threads[COUNT_OF(contexts)];
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        contexts[i] = open_card(0);
        contexts[i]->cache_folder = home.path;
    }
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_kernels, contexts[i]), 0);
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        pthread_join(threads[i], NULL);
        assert_false(contexts[i]->failed);
        gpu_context_close(contexts[i]);
    }
    assert_int_equal(compilations, 1);
}

int main(void)
{
    inventory =
        mmap(NULL, sizeof *inventory, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_takes_the_cards_that_its_kernels_and_driver_can_run),
        cmocka_unit_test(only_faults_of_the_card_call_for_a_new_process),
        cmocka_unit_test(a_card_that_cuda_cannot_take_mines_by_opencl_with_a_reason),
        cmocka_unit_test(a_card_under_two_drivers_mines_once),
        cmocka_unit_test(an_integrated_gpu_mines_only_without_a_card),
        cmocka_unit_test(amd_gives_its_real_limits_by_queries_of_its_own),
        cmocka_unit_test(a_plan_shrinks_until_it_fits_the_memory_that_is_really_free),
        HOME_TEST(identical_cards_that_start_together_compile_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
