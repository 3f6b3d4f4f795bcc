driver:
  platform: ARM Platform
  preferred_multiple: per_compute_unit.warp_size
  info:
    CL_PLATFORM_VENDOR: ARM
    CL_DEVICE_VENDOR: ARM
    CL_DEVICE_VENDOR_ID: 5045
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: 64
    CL_DEVICE_EXTENSIONS: >-
      cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
      cl_khr_local_int32_extended_atomics cl_khr_byte_addressable_store cl_khr_3d_image_writes cl_khr_fp16 cl_khr_icd
