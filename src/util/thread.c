#include "src/util/thread.h"

#include <pthread.h>
#include <string.h>

bool thread_start(struct error *error, const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure)
        return error_set(error, "cannot start the %s thread: %s", name, strerror(failure));
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return true;
}
