// The types and functions that a compiler's own headers give every OpenCL C program, as far as the parser needs
// them. It knows most built-in functions by itself. Only the parser sees this text, so no value here is used.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;

#define CLSIM_VECTOR(type, n) typedef type type##n __attribute__((ext_vector_type(n)));
#define CLSIM_VECTORS(type) \
  CLSIM_VECTOR(type, 2) CLSIM_VECTOR(type, 3) CLSIM_VECTOR(type, 4) CLSIM_VECTOR(type, 8) CLSIM_VECTOR(type, 16)
CLSIM_VECTORS(char) CLSIM_VECTORS(uchar) CLSIM_VECTORS(short) CLSIM_VECTORS(ushort) CLSIM_VECTORS(int)
CLSIM_VECTORS(uint) CLSIM_VECTORS(long) CLSIM_VECTORS(ulong) CLSIM_VECTORS(half) CLSIM_VECTORS(float)
CLSIM_VECTORS(double)

typedef uint cl_mem_fence_flags;
typedef int kernel_enqueue_flags_t;
typedef int clk_profiling_info;
typedef struct { size_t sizes[10]; } ndrange_t;
typedef enum memory_order { memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_acq_rel,
                            memory_order_seq_cst } memory_order;
typedef enum memory_scope { memory_scope_work_item, memory_scope_work_group, memory_scope_device,
                            memory_scope_all_svm_devices, memory_scope_all_devices, memory_scope_sub_group } memory_scope;

#define NULL ((void*)0)
#define CLK_NULL_QUEUE 0
#define CLK_NULL_EVENT (__builtin_astype((size_t)0, clk_event_t))
#define CLK_NULL_RESERVE_ID (__builtin_astype((size_t)0, reserve_id_t))
#define ATOMIC_VAR_INIT(value) (value)
#define kernel_exec(size, type) kernel
#define __kernel_exec(size, type) kernel

int printf(constant const char* format, ...);
queue_t get_default_queue(void);
ndrange_t ndrange_1D(size_t items, ...);
ndrange_t ndrange_2D(const size_t* items, ...);
ndrange_t ndrange_3D(const size_t* items, ...);
int enqueue_marker(queue_t queue, uint waits, const clk_event_t* list, clk_event_t* event);
clk_event_t create_user_event(void);
void set_user_event_status(clk_event_t event, int status);
void retain_event(clk_event_t event);
void release_event(clk_event_t event);
bool is_valid_event(clk_event_t event);
void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void* values);
