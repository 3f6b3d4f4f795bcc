// The part of OpenCL's C interface that the layer uses, so that it compiles where no OpenCL header is installed.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef uint32_t cl_uint, cl_bool;
typedef uint64_t cl_ulong, cl_bitfield, cl_properties;

typedef struct _cl_platform_id* cl_platform_id;
typedef struct _cl_device_id* cl_device_id;
typedef struct _cl_context* cl_context;
typedef struct _cl_command_queue* cl_command_queue;
typedef struct _cl_mem* cl_mem;
typedef struct _cl_program* cl_program;
typedef struct _cl_kernel* cl_kernel;
typedef struct _cl_event* cl_event;
typedef struct _cl_sampler* cl_sampler;

typedef struct {
  cl_uint version;
  char name[64];
} cl_name_version;

#define CL_SUCCESS 0
#define CL_FALSE 0
#define CL_TRUE 1
#define CL_COMPLETE 0x0
#define CL_OUT_OF_HOST_MEMORY (-6)
#define CL_PROFILING_INFO_NOT_AVAILABLE (-7)
#define CL_EXEC_STATUS_ERROR (-14)  // CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
#define CL_INVALID_VALUE (-30)
#define CL_INVALID_OPERATION (-59)
#define CL_PLATFORM_NAME 0x0902
#define CL_DEVICE_TYPE 0x1000
#define CL_DEVICE_TYPE_CPU (1 << 1)
#define CL_DEVICE_MAX_COMPUTE_UNITS 0x1002
#define CL_DEVICE_MAX_WORK_GROUP_SIZE 0x1004
#define CL_DEVICE_LOCAL_MEM_SIZE 0x1023
#define CL_DEVICE_NAME 0x102B
#define CL_DRIVER_VERSION 0x102D
#define CL_DEVICE_VERSION 0x102F
#define CL_DEVICE_EXTENSIONS 0x1030
#define CL_DEVICE_PLATFORM 0x1031
#define CL_DEVICE_PARENT_DEVICE 0x1042
#define CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE 0x104F
#define CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE 0x1050
#define CL_DEVICE_MAX_ON_DEVICE_EVENTS 0x1052
#define CL_DEVICE_EXTENSIONS_WITH_VERSION 0x1060
#define CL_CONTEXT_DEVICES 0x1081
#define CL_QUEUE_CONTEXT 0x1090
#define CL_QUEUE_DEVICE 0x1091
#define CL_QUEUE_PROPERTIES 0x1093
#define CL_QUEUE_SIZE 0x1094
#define CL_QUEUE_PRIORITY_KHR 0x1096
#define CL_QUEUE_PROPERTIES_ARRAY 0x1098
#define CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE (1 << 0)
#define CL_QUEUE_PROFILING_ENABLE (1 << 1)
#define CL_QUEUE_ON_DEVICE (1 << 2)
#define CL_QUEUE_ON_DEVICE_DEFAULT (1 << 3)
#define CL_MEM_READ_WRITE (1 << 0)
#define CL_MEM_USE_HOST_PTR (1 << 3)
#define CL_MEM_ALLOC_HOST_PTR (1 << 4)
#define CL_MEM_COPY_HOST_PTR (1 << 5)
#define CL_MAP_READ (1 << 0)
#define CL_MAP_WRITE (1 << 1)
#define CL_MAP_WRITE_INVALIDATE_REGION (1 << 2)
#define CL_MEM_FLAGS 0x1101
#define CL_MEM_SIZE 0x1102
#define CL_MEM_ASSOCIATED_MEMOBJECT 0x1107
#define CL_IMAGE_ELEMENT_SIZE 0x1111
#define CL_MIGRATE_MEM_OBJECT_HOST (1 << 0)
#define CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED (1 << 1)
#define CL_PROGRAM_CONTEXT 0x1161
#define CL_PROGRAM_NUM_DEVICES 0x1162
#define CL_PROGRAM_DEVICES 0x1163
#define CL_PROGRAM_SOURCE 0x1164
#define CL_PROGRAM_BINARY_SIZES 0x1165
#define CL_PROGRAM_BINARIES 0x1166
#define CL_PROGRAM_BUILD_LOG 0x1183
#define CL_KERNEL_FUNCTION_NAME 0x1190
#define CL_KERNEL_NUM_ARGS 0x1191
#define CL_KERNEL_CONTEXT 0x1193
#define CL_KERNEL_PROGRAM 0x1194
#define CL_KERNEL_WORK_GROUP_SIZE 0x11B0
#define CL_KERNEL_COMPILE_WORK_GROUP_SIZE 0x11B1
#define CL_KERNEL_LOCAL_MEM_SIZE 0x11B2
#define CL_KERNEL_PRIVATE_MEM_SIZE 0x11B4
#define CL_EVENT_COMMAND_EXECUTION_STATUS 0x11D3
#define CL_PROFILING_COMMAND_QUEUED 0x1280
#define CL_PROFILING_COMMAND_SUBMIT 0x1281
#define CL_PROFILING_COMMAND_START 0x1282
#define CL_PROFILING_COMMAND_END 0x1283
#define CL_PROFILING_COMMAND_COMPLETE 0x1284

// The parameters that end every query, and those that end every enqueue call.
#define QUERY cl_uint name, size_t size, void *value, size_t *size_ret
#define WAITS_AND_EVENT cl_uint wait_count, const cl_event *wait_list, cl_event *event

// The ICD loader's table of calls, in the order that cl_khr_icd gives them. Entries typed `void*` are only passed on.
typedef struct {
  cl_int (*clGetPlatformIDs)(cl_uint, cl_platform_id*, cl_uint*);
  cl_int (*clGetPlatformInfo)(cl_platform_id, QUERY);
  cl_int (*clGetDeviceIDs)(cl_platform_id, cl_bitfield, cl_uint, cl_device_id*, cl_uint*);
  cl_int (*clGetDeviceInfo)(cl_device_id, QUERY);
  cl_context (*clCreateContext)(const intptr_t*, cl_uint, const cl_device_id*, void (*)(const char*, const void*,
      size_t, void*), void*, cl_int*);
  cl_context (*clCreateContextFromType)(const intptr_t*, cl_bitfield, void (*)(const char*, const void*, size_t,
      void*), void*, cl_int*);
  cl_int (*clRetainContext)(cl_context);
  cl_int (*clReleaseContext)(cl_context);
  cl_int (*clGetContextInfo)(cl_context, QUERY);
  cl_command_queue (*clCreateCommandQueue)(cl_context, cl_device_id, cl_bitfield, cl_int*);
  cl_int (*clRetainCommandQueue)(cl_command_queue);
  cl_int (*clReleaseCommandQueue)(cl_command_queue);
  cl_int (*clGetCommandQueueInfo)(cl_command_queue, QUERY);
  void *clSetCommandQueueProperty;
  cl_mem (*clCreateBuffer)(cl_context, cl_bitfield, size_t, void*, cl_int*);
  cl_mem (*clCreateImage2D)(cl_context, cl_bitfield, const void*, size_t, size_t, size_t, void*, cl_int*);
  cl_mem (*clCreateImage3D)(cl_context, cl_bitfield, const void*, size_t, size_t, size_t, size_t, size_t, void*,
      cl_int*);
  cl_int (*clRetainMemObject)(cl_mem);
  cl_int (*clReleaseMemObject)(cl_mem);
  cl_int (*clGetSupportedImageFormats)(cl_context, cl_bitfield, cl_uint, cl_uint, void*, cl_uint*);
  cl_int (*clGetMemObjectInfo)(cl_mem, QUERY);
  cl_int (*clGetImageInfo)(cl_mem, QUERY);
  cl_sampler (*clCreateSampler)(cl_context, cl_uint, cl_uint, cl_uint, cl_int*);
  cl_int (*clRetainSampler)(cl_sampler);
  cl_int (*clReleaseSampler)(cl_sampler);
  cl_int (*clGetSamplerInfo)(cl_sampler, QUERY);
  cl_program (*clCreateProgramWithSource)(cl_context, cl_uint, const char**, const size_t*, cl_int*);
  cl_program (*clCreateProgramWithBinary)(cl_context, cl_uint, const cl_device_id*, const size_t*, const unsigned
      char**, cl_int*, cl_int*);
  cl_int (*clRetainProgram)(cl_program);
  cl_int (*clReleaseProgram)(cl_program);
  cl_int (*clBuildProgram)(cl_program, cl_uint, const cl_device_id*, const char*, void (*)(cl_program, void*), void*);
  void *clUnloadCompiler;
  cl_int (*clGetProgramInfo)(cl_program, QUERY);
  cl_int (*clGetProgramBuildInfo)(cl_program, cl_device_id, QUERY);
  cl_kernel (*clCreateKernel)(cl_program, const char*, cl_int*);
  cl_int (*clCreateKernelsInProgram)(cl_program, cl_uint, cl_kernel*, cl_uint*);
  cl_int (*clRetainKernel)(cl_kernel);
  cl_int (*clReleaseKernel)(cl_kernel);
  cl_int (*clSetKernelArg)(cl_kernel, cl_uint, size_t, const void*);
  cl_int (*clGetKernelInfo)(cl_kernel, QUERY);
  cl_int (*clGetKernelWorkGroupInfo)(cl_kernel, cl_device_id, QUERY);
  cl_int (*clWaitForEvents)(cl_uint, const cl_event*);
  cl_int (*clGetEventInfo)(cl_event, QUERY);
  cl_int (*clRetainEvent)(cl_event);
  cl_int (*clReleaseEvent)(cl_event);
  cl_int (*clGetEventProfilingInfo)(cl_event, QUERY);
  cl_int (*clFlush)(cl_command_queue);
  cl_int (*clFinish)(cl_command_queue);
  cl_int (*clEnqueueReadBuffer)(cl_command_queue, cl_mem, cl_uint, size_t, size_t, void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueWriteBuffer)(cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueCopyBuffer)(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, WAITS_AND_EVENT);
  cl_int (*clEnqueueReadImage)(cl_command_queue, cl_mem, cl_uint, const size_t*, const size_t*, size_t, size_t, void*,
      WAITS_AND_EVENT);
  cl_int (*clEnqueueWriteImage)(cl_command_queue, cl_mem, cl_uint, const size_t*, const size_t*, size_t, size_t, const
      void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueCopyImage)(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*,
      WAITS_AND_EVENT);
  cl_int (*clEnqueueCopyImageToBuffer)(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*, size_t,
      WAITS_AND_EVENT);
  cl_int (*clEnqueueCopyBufferToImage)(cl_command_queue, cl_mem, cl_mem, size_t, const size_t*, const size_t*,
      WAITS_AND_EVENT);
  void* (*clEnqueueMapBuffer)(cl_command_queue, cl_mem, cl_uint, cl_bitfield, size_t, size_t, WAITS_AND_EVENT,
      cl_int*);
  void* (*clEnqueueMapImage)(cl_command_queue, cl_mem, cl_uint, cl_bitfield, const size_t*, const size_t*, size_t*,
      size_t*, WAITS_AND_EVENT, cl_int*);
  cl_int (*clEnqueueUnmapMemObject)(cl_command_queue, cl_mem, void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueNDRangeKernel)(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*, const size_t*,
      WAITS_AND_EVENT);
  cl_int (*clEnqueueTask)(cl_command_queue, cl_kernel, WAITS_AND_EVENT);
  cl_int (*clEnqueueNativeKernel)(cl_command_queue, void (*)(void*), void*, size_t, cl_uint, const cl_mem*, const
      void**, WAITS_AND_EVENT);
  cl_int (*clEnqueueMarker)(cl_command_queue, cl_event*);
  cl_int (*clEnqueueWaitForEvents)(cl_command_queue, cl_uint, const cl_event*);
  cl_int (*clEnqueueBarrier)(cl_command_queue);
  void* (*clGetExtensionFunctionAddress)(const char*);
  void *clCreateFromGLBuffer, *clCreateFromGLTexture2D, *clCreateFromGLTexture3D, *clCreateFromGLRenderbuffer,
      *clGetGLObjectInfo, *clGetGLTextureInfo;
  cl_int (*clEnqueueAcquireGLObjects)(cl_command_queue, cl_uint, const cl_mem*, WAITS_AND_EVENT);
  cl_int (*clEnqueueReleaseGLObjects)(cl_command_queue, cl_uint, const cl_mem*, WAITS_AND_EVENT);
  void *clGetGLContextInfoKHR, *clGetDeviceIDsFromD3D10KHR, *clCreateFromD3D10BufferKHR,
      *clCreateFromD3D10Texture2DKHR, *clCreateFromD3D10Texture3DKHR, *clEnqueueAcquireD3D10ObjectsKHR,
      *clEnqueueReleaseD3D10ObjectsKHR;
  cl_int (*clSetEventCallback)(cl_event, cl_int, void (*)(cl_event, cl_int, void*), void*);
  cl_mem (*clCreateSubBuffer)(cl_mem, cl_bitfield, cl_uint, const void*, cl_int*);
  cl_int (*clSetMemObjectDestructorCallback)(cl_mem, void (*)(cl_mem, void*), void*);
  cl_event (*clCreateUserEvent)(cl_context, cl_int*);
  cl_int (*clSetUserEventStatus)(cl_event, cl_int);
  cl_int (*clEnqueueReadBufferRect)(cl_command_queue, cl_mem, cl_uint, const size_t*, const size_t*, const size_t*,
      size_t, size_t, size_t, size_t, void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueWriteBufferRect)(cl_command_queue, cl_mem, cl_uint, const size_t*, const size_t*, const size_t*,
      size_t, size_t, size_t, size_t, const void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueCopyBufferRect)(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*, const size_t*,
      size_t, size_t, size_t, size_t, WAITS_AND_EVENT);
  void *clCreateSubDevicesEXT, *clRetainDeviceEXT, *clReleaseDeviceEXT, *clCreateEventFromGLsyncKHR;
  cl_int (*clCreateSubDevices)(cl_device_id, const intptr_t*, cl_uint, cl_device_id*, cl_uint*);
  cl_int (*clRetainDevice)(cl_device_id);
  cl_int (*clReleaseDevice)(cl_device_id);
  cl_mem (*clCreateImage)(cl_context, cl_bitfield, const void*, const void*, void*, cl_int*);
  cl_program (*clCreateProgramWithBuiltInKernels)(cl_context, cl_uint, const cl_device_id*, const char*, cl_int*);
  cl_int (*clCompileProgram)(cl_program, cl_uint, const cl_device_id*, const char*, cl_uint, const cl_program*, const
      char**, void (*)(cl_program, void*), void*);
  cl_program (*clLinkProgram)(cl_context, cl_uint, const cl_device_id*, const char*, cl_uint, const cl_program*, void
      (*)(cl_program, void*), void*, cl_int*);
  cl_int (*clUnloadPlatformCompiler)(cl_platform_id);
  cl_int (*clGetKernelArgInfo)(cl_kernel, cl_uint, QUERY);
  cl_int (*clEnqueueFillBuffer)(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t, WAITS_AND_EVENT);
  cl_int (*clEnqueueFillImage)(cl_command_queue, cl_mem, const void*, const size_t*, const size_t*, WAITS_AND_EVENT);
  cl_int (*clEnqueueMigrateMemObjects)(cl_command_queue, cl_uint, const cl_mem*, cl_bitfield, WAITS_AND_EVENT);
  cl_int (*clEnqueueMarkerWithWaitList)(cl_command_queue, WAITS_AND_EVENT);
  cl_int (*clEnqueueBarrierWithWaitList)(cl_command_queue, WAITS_AND_EVENT);
  void* (*clGetExtensionFunctionAddressForPlatform)(cl_platform_id, const char*);
  void *clCreateFromGLTexture, *clGetDeviceIDsFromD3D11KHR, *clCreateFromD3D11BufferKHR,
      *clCreateFromD3D11Texture2DKHR, *clCreateFromD3D11Texture3DKHR, *clCreateFromDX9MediaSurfaceKHR,
      *clEnqueueAcquireD3D11ObjectsKHR, *clEnqueueReleaseD3D11ObjectsKHR, *clGetDeviceIDsFromDX9MediaAdapterKHR,
      *clEnqueueAcquireDX9MediaSurfacesKHR, *clEnqueueReleaseDX9MediaSurfacesKHR, *clCreateFromEGLImageKHR,
      *clEnqueueAcquireEGLObjectsKHR, *clEnqueueReleaseEGLObjectsKHR, *clCreateEventFromEGLSyncKHR;
  cl_command_queue (*clCreateCommandQueueWithProperties)(cl_context, cl_device_id, const cl_properties*, cl_int*);
  cl_mem (*clCreatePipe)(cl_context, cl_bitfield, cl_uint, cl_uint, const intptr_t*, cl_int*);
  cl_int (*clGetPipeInfo)(cl_mem, QUERY);
  void* (*clSVMAlloc)(cl_context, cl_bitfield, size_t, cl_uint);
  void (*clSVMFree)(cl_context, void*);
  cl_int (*clEnqueueSVMFree)(cl_command_queue, cl_uint, void**, void (*)(cl_command_queue, cl_uint, void**, void*),
      void*, WAITS_AND_EVENT);
  cl_int (*clEnqueueSVMMemcpy)(cl_command_queue, cl_uint, void*, const void*, size_t, WAITS_AND_EVENT);
  cl_int (*clEnqueueSVMMemFill)(cl_command_queue, void*, const void*, size_t, size_t, WAITS_AND_EVENT);
  cl_int (*clEnqueueSVMMap)(cl_command_queue, cl_uint, cl_bitfield, void*, size_t, WAITS_AND_EVENT);
  cl_int (*clEnqueueSVMUnmap)(cl_command_queue, void*, WAITS_AND_EVENT);
  cl_sampler (*clCreateSamplerWithProperties)(cl_context, const cl_properties*, cl_int*);
  cl_int (*clSetKernelArgSVMPointer)(cl_kernel, cl_uint, const void*);
  cl_int (*clSetKernelExecInfo)(cl_kernel, cl_uint, size_t, const void*);
  void *clGetKernelSubGroupInfoKHR;
  cl_kernel (*clCloneKernel)(cl_kernel, cl_int*);
  cl_program (*clCreateProgramWithIL)(cl_context, const void*, size_t, cl_int*);
  cl_int (*clEnqueueSVMMigrateMem)(cl_command_queue, cl_uint, const void**, const size_t*, cl_bitfield,
      WAITS_AND_EVENT);
  cl_int (*clGetDeviceAndHostTimer)(cl_device_id, cl_ulong*, cl_ulong*);
  cl_int (*clGetHostTimer)(cl_device_id, cl_ulong*);
  cl_int (*clGetKernelSubGroupInfo)(cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t, void*, size_t*);
  cl_int (*clSetDefaultDeviceCommandQueue)(cl_context, cl_device_id, cl_command_queue);
  cl_int (*clSetProgramReleaseCallback)(cl_program, void (*)(cl_program, void*), void*);
  cl_int (*clSetProgramSpecializationConstant)(cl_program, cl_uint, size_t, const void*);
  cl_mem (*clCreateBufferWithProperties)(cl_context, const cl_properties*, cl_bitfield, size_t, void*, cl_int*);
  cl_mem (*clCreateImageWithProperties)(cl_context, const cl_properties*, cl_bitfield, const void*, const void*,
      void*, cl_int*);
  cl_int (*clSetContextDestructorCallback)(cl_context, void (*)(cl_context, void*), void*);
} cl_dispatch;

_Static_assert(sizeof(cl_dispatch) == 149 * sizeof(void*), "OpenCL 3.0 has 149 entries");
