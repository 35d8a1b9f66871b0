#include "gpu/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static struct cuda_driver the_driver;
static struct error start_error;
static bool is_started;

static bool find_functions(struct cuda_driver *driver, struct error *error)
{
    static const struct {
        const char *symbol;
        size_t offset;
    } functions[] = {
#define CUDA_ROW(name, suffix, ...) {#name suffix, offsetof(struct cuda_driver, name)},
        CUDA_FUNCTIONS(CUDA_ROW)
#undef CUDA_ROW
    };

    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return error_set(error, "no NVIDIA driver (%s)", dlerror());
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = dlsym(library, functions[i].symbol);
        if (!function)
            return error_set(error, "the NVIDIA driver lacks %s; update it", functions[i].symbol);
        memcpy((char *)driver + functions[i].offset, &function, sizeof function);
    }
    return true;
}

static bool start(struct cuda_driver *driver, struct error *error)
{
    if (!find_functions(driver, error))
        return false;

    int code = driver->cuInit(0);
    if (code)
        return error_set(error, "cuInit: %s", cuda_driver_text(driver, code));
    return true;
}

static void start_once(void)
{
    is_started = start(&the_driver, &start_error);
}

const struct cuda_driver *cuda_driver_get(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    if (is_started)
        return &the_driver;
    *error = start_error;
    return NULL;
}

const char *cuda_driver_text(const struct cuda_driver *driver, int code)
{
    const char *text = NULL;
    driver->cuGetErrorString(code, &text);
    return text ? text : "unknown error";
}
