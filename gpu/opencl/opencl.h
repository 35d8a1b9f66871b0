/* What the files of the OpenCL back end share. */
#pragma once

#include "gpu/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* Fails the context if `code` is an error. Returns whether the context still works. */
bool opencl_check(struct gpu_context *context, const char *call, cl_int code);

/* Makes the call unless the context has failed. */
#define OPENCL_CALL(context, name, ...)                                                            \
    ((context)->failed ? (void)0 : (void)opencl_check(context, #name, name(__VA_ARGS__)))

/* The `list` of the back end. */
void opencl_list(struct gpu_inventory *inventory, struct error *why_none);

/* The device listed under `index`, with its limits written to the context. On failure, NULL. */
cl_device_id opencl_device(struct gpu_context *context, unsigned index);

bool opencl_has_extension(cl_device_id device, const char *name);

/* Such as 90 for sm_90, or 0 if the driver is not NVIDIA's. */
unsigned opencl_nvidia_architecture(cl_device_id device);

/* The image built for the device, from the cache if it is there. On failure, NULL. */
cl_program opencl_program(struct gpu_context *context, cl_context owner, cl_device_id device,
                          const struct gpu_image *image, const char *options);
