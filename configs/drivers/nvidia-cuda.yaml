driver:
  platform: NVIDIA CUDA
  info:
    CL_PLATFORM_VENDOR: NVIDIA Corporation
    CL_PLATFORM_VERSION: OpenCL 3.0 CUDA 13.0.100
    CL_DEVICE_VENDOR: NVIDIA Corporation
    CL_DEVICE_VENDOR_ID: 4318
    CL_DEVICE_VERSION: OpenCL 3.0 CUDA
    CL_DEVICE_MAX_WORK_ITEM_SIZES: [1024, 1024, 64]
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: 0
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: 0
    CL_DEVICE_MEM_BASE_ADDR_ALIGN: 4096
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: 128
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: 65536
    CL_DEVICE_MAX_CONSTANT_ARGS: 9
    CL_DEVICE_REGISTERS_PER_BLOCK_NV: 65536
    CL_DEVICE_WARP_SIZE_NV: 32
    CL_DEVICE_GPU_OVERLAP_NV: true
    CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: false
    CL_DEVICE_INTEGRATED_MEMORY_NV: false
    CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: 3
    CL_DEVICE_PCI_BUS_ID_NV: 0
    CL_DEVICE_PCI_SLOT_ID_NV: 6
    CL_DEVICE_PCI_DOMAIN_ID_NV: 0
    CL_DEVICE_EXTENSIONS: >-
      cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_khr_fp64 cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_icd
      cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll cl_khr_int64_base_atomics
      cl_khr_int64_extended_atomics cl_khr_device_uuid
  macros:
    cl_nv_compiler_options: 1
    cl_nv_device_attribute_query: 1
    cl_nv_pragma_unroll: 1

sources:
  driver: [driver]
