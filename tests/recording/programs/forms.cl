// Ordinary OpenCL C in many styles. children.py launches each kernel with 256 work-items in groups of 64, and 4,096
// zeroed ints, and prints the first few of those.
#include "forms.h"

void leaf(global int* out) { atomic_inc(out); }
void store(global int* out, int value) { *out = value; }

// A block in a variable, and a bounds guard. out[0] is 8.
kernel void variable(global int* out) {
  if (get_global_id(0) > 0) return;
  void (^block)(void) = ^{ leaf(out); };
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(8), block);
}

// No local size: each device chooses its own. out[0] is 65,536.
kernel void any_group_size(global int* out) {
  if (get_global_id(0) == 0) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(65536), ^{ leaf(out); });
}

// Four children in a row, joined by markers. out[0] is 4.
kernel void markers(global int* out) {
  clk_event_t child, marker;
  for (int k = 0; k < 4 && get_global_id(0) == 0; k++) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), k > 0, k ? &marker : NULL, &child, ^{ leaf(out); });
    enqueue_marker(get_default_queue(), 1, &child, &marker);
  }
}

// A kernel that is its own child, with 16 KiB of static local memory. Six launches; out[0] is 6.
kernel void again(global int* out) {
  local int tile[4096];
  for (int k = get_local_id(0); k < 4096; k += 64) tile[k] = out[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) == 0 && atomic_inc(out) + tile[1 + out[1]] < 5)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(64, 64), ^{ again(out); });
}

// A block keeps the values that it was made with, whatever changes or hides them before it is enqueued.
constant int base = 100;
void (^of_the_program)(void) = ^{ };
kernel void captures(global int* out) {
  if (get_global_id(0)) return;
  int value = 1;
  struct { int value; } pair = {20};
  void (^first)(void) = ^{ store(out, base + value + pair.value); }, (^alias)(void) = first;
  int (^twice)(int) = ^int(int number) { return 2 * number + value; };
  value = 2;
  for (int base = 0, value = 7; base < 2; base++) enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), alias);
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), of_the_program);
  out[1] = twice(value);
  out[2] = get_kernel_work_group_size(first) > 0;
}

// Macros, a condition among the arguments, a pragma and a return in a block, and a block within a block.
kernel void macros(global int* out) {
  if (get_global_id(0) != 65) return;
  LAUNCH(ndrange_1D(CHILD_ITEMS, 2), leaf(out));
  enqueue_kernel(get_default_queue(),
#ifdef NEVER_DEFINED
                 CLK_ENQUEUE_FLAGS_NO_WAIT,
#else
                 CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP,
#endif
                 ndrange_1D(4, 4), ^{
    if (get_global_id(0) > 0) return;
#pragma unroll CHILD_ITEMS
    for (int k = 0; k < CHILD_ITEMS; k++) out[1] += k;
    LAUNCH(ndrange_1D(1, 1), out[2] = 9);
  });
}

void exchange(global int* out, local int* a, local int* b) {
  a[get_local_linear_id()] = b[0] = 1;
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(out, a[0] * b[0]);
}

ndrange_t square(void) {
  size_t offset[] = {1, 1}, items[] = {6, 4}, group[] = {4, 2};
  return ndrange_2D(offset, items, group);
}

// Local memory for a block, with and without events, ranges of two and three dimensions, and a call that fails.
kernel void ranges(global int* out) {
  if (get_global_id(0)) return;
  size_t cube[] = {2, 2, 2};
  uint bytes = 16;
  clk_event_t done;
  void (^block)(local void*, local void*) = ^(local void* a, local void* b) { exchange(out, a, b); };
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, square(), 0, NULL, &done, block, bytes *= 2, 4u);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_3D(cube, cube), block, 64u, 4u);
  out[1] = bytes;
  out[2] = enqueue_kernel(get_default_queue(), 0, ndrange_1D(96, 32), 1, NULL, NULL, ^{ leaf(out); }) != CLK_SUCCESS;
  release_event(done);
}

void open_gate(global int* out, clk_event_t gate) {
  out[1] = 5;
  set_user_event_status(gate, CL_COMPLETE);
  release_event(gate);
}

// A child waits for a user event, which a later child sets.
kernel void user_event(global int* out) {
  if (get_global_id(0)) return;
  clk_event_t gate = create_user_event();
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1, 1), 1, &gate, NULL, ^{ store(out, out[1]); });
  LAUNCH(ndrange_1D(1, 1), open_gate(out, gate));
}

// The program reads the two values of its own child. Each of four work-items also has a chain of its own.
kernel void own_capture(global int* out) {
  if (get_global_id(0) >= 4) return;
  clk_event_t timed, other;
  global ulong* pair = (global ulong*)(out + 16) + 2 * get_global_id(0);
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(1, 1), 0, NULL, &timed, ^{ leaf(out); });
  capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, pair);
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(1, 1), 1, &timed, &other, ^{ atomic_add(out + 1, pair[1] > 0); });
  release_event(timed);
  release_event(other);
}

// This one has no children.
kernel void flat(global int* out) { atomic_add(out, 2); }
