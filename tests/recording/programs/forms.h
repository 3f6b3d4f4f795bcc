// Included by forms.cl. The device's own macros decide what this file defines.
#if defined(cl_khr_fp64) && __OPENCL_C_VERSION__ >= 200 && !defined(__GNUC_NOT_A_MACRO__)
#define LAUNCH(range, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, range, ^{ __VA_ARGS__; })
#else
#error the macros of the device were not seen
#endif
