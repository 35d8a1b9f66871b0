/* Finds the OpenCL devices of all platforms and describes them. */
#include "gpu/cpu/machine.h"
#include "gpu/cuda/driver.h"
#include "gpu/opencl/opencl.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    PLATFORMS_MAX = 16,

    /* Queries of extensions, which older headers lack. */
    QUERY_PCI_KHR = 0x410f,
    QUERY_MAJOR_NVIDIA = 0x4000,
    QUERY_MINOR_NVIDIA = 0x4001,
    QUERY_PCI_BUS_NVIDIA = 0x4008,
    QUERY_PCI_SLOT_NVIDIA = 0x4009,
    QUERY_PCI_DOMAIN_NVIDIA = 0x400a,
    QUERY_MAX_THREADS_AMD = 0x4031,
    QUERY_TOPOLOGY_AMD = 0x4037,
    QUERY_BOARD_NAME_AMD = 0x4038,
    QUERY_FREE_KIB_AMD = 0x4039,
};

/* Found once, so that an index names the same device for the life of the process. */
static cl_device_id devices[GPU_DEVICES_MAX];
static unsigned device_platforms[GPU_DEVICES_MAX];
static unsigned device_count;
static cl_uint platform_count;

/* Leaves the variable as it is if the device does not know the query. */
#define QUERY(device, what, variable)                                                              \
    (clGetDeviceInfo(device, what, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* A simulator claims to be of every type. */
static bool is_gpu(cl_device_id device)
{
    cl_device_type type = 0;
    return QUERY(device, CL_DEVICE_TYPE, type) && (type & CL_DEVICE_TYPE_GPU) &&
           !(type & CL_DEVICE_TYPE_CPU);
}

static void add_devices(cl_platform_id platform, unsigned platform_index, bool gpus)
{
    cl_device_id found[GPU_DEVICES_MAX];
    cl_uint count;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, GPU_DEVICES_MAX, found, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < GPU_DEVICES_MAX && device_count < GPU_DEVICES_MAX; i++)
        if (is_gpu(found[i]) == gpus) {
            device_platforms[device_count] = platform_index;
            devices[device_count++] = found[i];
        }
}

/* GPUs come first, so that opencl:0 is one whichever order the loader gives the platforms. */
static void find_devices(void)
{
    cl_platform_id platforms[PLATFORMS_MAX];
    if (clGetPlatformIDs(PLATFORMS_MAX, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (cl_uint i = 0; i < platform_count && i < PLATFORMS_MAX; i++)
            add_devices(platforms[i], i, pass == 0);
}

static unsigned count_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    return device_count;
}

bool opencl_has_extension(cl_device_id device, const char *name)
{
    char extensions[16384] = "";
    return QUERY(device, CL_DEVICE_EXTENSIONS, extensions) && strstr(extensions, name);
}

static bool has_amd_queries(cl_device_id device)
{
    return opencl_has_extension(device, "cl_amd_device_attribute_query");
}

static bool is_integrated(cl_device_id device)
{
    cl_bool is_unified = CL_FALSE;
    return is_gpu(device) && QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified) && is_unified;
}

unsigned opencl_nvidia_architecture(cl_device_id device)
{
    cl_uint major = 0, minor = 0;
    bool is_nvidia = opencl_has_extension(device, "cl_nv_device_attribute_query") &&
                     QUERY(device, QUERY_MAJOR_NVIDIA, major) &&
                     QUERY(device, QUERY_MINOR_NVIDIA, minor);
    return is_nvidia ? 10 * major + minor : 0;
}

/* As cl_khr_pci_bus_info gives it. */
struct pci {
    cl_uint domain, bus, device, function;
};

static bool find_pci(struct pci *pci, cl_device_id device)
{
    if (opencl_has_extension(device, "cl_khr_pci_bus_info"))
        return QUERY(device, QUERY_PCI_KHR, *pci);

    cl_uint slot;
    if (opencl_nvidia_architecture(device) && QUERY(device, QUERY_PCI_SLOT_NVIDIA, slot)) {
        *pci = (struct pci){.device = slot >> 3, .function = slot & 7};
        (void)QUERY(device, QUERY_PCI_DOMAIN_NVIDIA, pci->domain); /* old drivers lack it */
        return QUERY(device, QUERY_PCI_BUS_NVIDIA, pci->bus);
    }

    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } amd;
    if (!has_amd_queries(device) || !QUERY(device, QUERY_TOPOLOGY_AMD, amd))
        return false;
    *pci = (struct pci){0, amd.bus, amd.device, amd.function};
    return true;
}

/* Appends the device's answer, after a comma if there is text already. */
static void append_text(char *text, size_t size, cl_device_id device, cl_device_info what)
{
    char answer[1024] = "";
    size_t length = strlen(text);
    if (QUERY(device, what, answer) && answer[0])
        snprintf(text + length, size - length, "%s%s", length ? ", " : "", answer);
}

static struct gpu_device describe(unsigned index)
{
    cl_device_id device = devices[index];
    struct gpu_device out = {.api = GPU_OPENCL,
                             .index = index,
                             .platform = device_platforms[index],
                             .is_gpu = is_gpu(device),
                             .is_integrated = is_integrated(device)};
    if (has_amd_queries(device)) /* whose CL_DEVICE_NAME is only the chip's, such as gfx1030 */
        append_text(out.name, sizeof out.name, device, QUERY_BOARD_NAME_AMD);
    append_text(out.name, sizeof out.name, device, CL_DEVICE_NAME);
    append_text(out.driver, sizeof out.driver, device, CL_DRIVER_VERSION);
    append_text(out.driver, sizeof out.driver, device, CL_DEVICE_VERSION);
    (void)QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, out.memory_bytes);
    (void)QUERY(device, CL_DEVICE_VENDOR_ID, out.vendor);
    snprintf(out.id, sizeof out.id, "opencl:%hhu", (unsigned char)index);
    struct pci pci;
    if (find_pci(&pci, device))
        snprintf(out.pci, sizeof out.pci, GPU_PCI_FORMAT, pci.domain, pci.bus, pci.device,
                 pci.function);

    char version[32] = "";
    append_text(version, sizeof version, device, CL_DEVICE_VERSION);
    if (version[0] && strcmp(version, "OpenCL 1.2") < 0) /* as Mesa's Clover is */
        snprintf(out.note, sizeof out.note, "its driver has %.10s, and adit needs 1.2", version);
    return out;
}

void opencl_list(struct gpu_inventory *inventory, struct error *why_none)
{
    size_t before = inventory->count;
    struct gpu_device device = {0};
    for (unsigned i = 0; i < count_devices(); i++) {
        device = describe(i);
        gpu_inventory_add(inventory, &device);
    }
    if (inventory->count == before)
        error_format(why_none, "%s",
                     device.note[0]   ? device.note
                     : platform_count ? "no OpenCL platform has a device"
                                      : "no OpenCL driver is installed");
}

/* AMD gives its preferred size, 256, as the standard limit. A kernel that states a larger size
 * gets it. */
static unsigned max_threads(cl_device_id device)
{
    size_t standard = 0, amd = 0;
    (void)QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, standard);
    if (has_amd_queries(device))
        (void)QUERY(device, QUERY_MAX_THREADS_AMD, amd);
    return (unsigned)MAX(standard, amd);
}

static uint64_t free_bytes(cl_device_id device)
{
    cl_ulong bytes = 0;
    size_t kib[2]; /* in all, and in the largest block */
    (void)QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, bytes);
    if (has_amd_queries(device) && QUERY(device, QUERY_FREE_KIB_AMD, kib))
        bytes = MIN(bytes, (cl_ulong)kib[0] * 1024);
    return is_integrated(device) ? MIN(bytes, cpu_machine_free_memory("")) : bytes;
}

/* As the global cache, NVIDIA gives the sum of its first-level caches, and AMD may give one. */
static uint64_t l2_bytes(unsigned index)
{
    const cl_ulong smallest_l2 = 256 << 10;
    cl_ulong bytes = 0;
    if (!opencl_nvidia_architecture(devices[index]))
        return QUERY(devices[index], CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, bytes) && bytes >= smallest_l2
                   ? bytes
                   : 0;

    struct error unused;
    const struct cuda_driver *cuda = cuda_driver_get(&unused);
    int card, size = 0;
    if (cuda && cuda->cuDeviceGetByPCIBusId(&card, describe(index).pci) == 0)
        cuda->cuDeviceGetAttribute(&size, CUDA_ATTRIBUTE_L2_BYTES, card);
    return (uint64_t)size;
}

cl_device_id opencl_device(struct gpu_context *context, unsigned index)
{
    if (index >= count_devices()) {
        gpu_context_fail(context, "there is no device opencl:%u", index);
        return NULL;
    }
    cl_device_id device = devices[index];
    cl_ulong shared_bytes = 0;
    context->max_threads = max_threads(device);
    if (!context->max_threads || !QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, context->units) ||
        !QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes) ||
        !QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, context->max_allocation)) {
        gpu_context_fail(context, "clGetDeviceInfo: the device does not give its limits");
        return NULL;
    }
    context->shared_bytes = shared_bytes;
    context->free_bytes = free_bytes(device);
    context->l2_bytes = l2_bytes(index);
    context->is_gpu = is_gpu(device);
    return device;
}
