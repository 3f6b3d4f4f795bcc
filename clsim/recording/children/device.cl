// The recorder's half on the device. The rewriter puts this text before a program's own, after defining:
//
//   CLSIM_CLOCK         1 if work-groups and calls are timed with clock_read_device()
//   CLSIM_SERIAL        1 if a group's work-items run one after another, as on a CPU
//   CLSIM_CAPTURES      1 if the program calls capture_event_profiling_info itself
//   CLSIM_SPARE_EVENTS  how many of the device's events the recorder may hold, or 0 if there is no limit
//
// It adds no barrier, so a work-item may return early. clsim/readers/recording/tree_streams.py reads these tables.

// The recorder's work is kept out of line and scalar, since a CPU compiler would widen it with the kernel.
#define CLSIM_APART __attribute__((noinline, optnone, unused)) static
#define CLSIM_INLINE __attribute__((always_inline, unused)) static inline
#define CLSIM_OVERLOADED __attribute__((overloadable)) CLSIM_INLINE

#define CLSIM_NONE 0xffffffffu
#define CLSIM_PARAMETERS global uint *clsim_buffer, uint clsim_launch
#define CLSIM_ARGUMENTS clsim_buffer, clsim_launch

enum { CLSIM_CALLS, CLSIM_SPANS, CLSIM_NOTES, CLSIM_ROOT_SPANS };
enum { CLSIM_KERNEL = 1, CLSIM_MARKER, CLSIM_USER_EVENT, CLSIM_SET_STATUS, CLSIM_RETAIN, CLSIM_RELEASE, CLSIM_CAPTURE };
enum { CLSIM_STARTED, CLSIM_ENDED, CLSIM_WAITS_FOR, CLSIM_GROUP_SIZE };

// The buffer starts with one of these for each table. All count in units of 16 bytes.
typedef struct { uint first, capacity, count, held_events; } clsim_table;

typedef struct {
  ulong captured[2], called, returned, event, global_size[3];
  uint local_size[3], dimensions, local_bytes, parent, group, item, kind, site, spans;
  int setting, result;  // The setting is a kernel's flags, or the status given to a user event.
  uint ticks_in_runtime;
  ulong queue;  // This is 0 for the default queue.
} clsim_call;

// The lowest two bits of `about` hold the kind of note, and the others a work-group.
typedef struct { uint launch, about; ulong value; } clsim_note;

// ndrange_t is opaque, so the program's ranges are replaced by this, which remembers the sizes. Those of the
// work-group are 0 where the program leaves them open.
typedef struct { ndrange_t real; uint dimensions; size_t x, y, z, local_x, local_y, local_z; } clsim_range;

// What a call's block needs to know, and what the call keeps until it has returned.
typedef struct { uint launch, spans; } clsim_child;

// Sizes travel as plain values here. Intel's vectoriser gives wrong ones when they are read through generic pointers.
CLSIM_INLINE clsim_range clsim_sized(ndrange_t real, uint dimensions, size_t x, size_t y, size_t z, size_t local_x,
                                     size_t local_y, size_t local_z) {
  return (clsim_range){real, dimensions, x, y, z, local_x, local_y, local_z};
}

CLSIM_OVERLOADED clsim_range clsim_ndrange_1D(size_t items) {
  return clsim_sized(ndrange_1D(items), 1, items, 1, 1, 0, 0, 0);
}
CLSIM_OVERLOADED clsim_range clsim_ndrange_1D(size_t items, size_t group) {
  return clsim_sized(ndrange_1D(items, group), 1, items, 1, 1, group, 1, 1);
}
CLSIM_OVERLOADED clsim_range clsim_ndrange_1D(size_t offset, size_t items, size_t group) {
  return clsim_sized(ndrange_1D(offset, items, group), 1, items, 1, 1, group, 1, 1);
}

#define CLSIM_XYZ(sizes, n) sizes[0], sizes[1], n > 2 ? sizes[n - 1] : 1
#define CLSIM_RANGES(ours, real, n)                                                                         \
  CLSIM_OVERLOADED clsim_range ours(const size_t items[n]) {                                                \
    return clsim_sized(real(items), n, CLSIM_XYZ(items, n), 0, 0, 0);                                       \
  }                                                                                                         \
  CLSIM_OVERLOADED clsim_range ours(const size_t items[n], const size_t group[n]) {                         \
    return clsim_sized(real(items, group), n, CLSIM_XYZ(items, n), CLSIM_XYZ(group, n));                    \
  }                                                                                                         \
  CLSIM_OVERLOADED clsim_range ours(const size_t offset[n], const size_t items[n], const size_t group[n]) { \
    return clsim_sized(real(offset, items, group), n, CLSIM_XYZ(items, n), CLSIM_XYZ(group, n));            \
  }
CLSIM_RANGES(clsim_ndrange_2D, ndrange_2D, 2)
CLSIM_RANGES(clsim_ndrange_3D, ndrange_3D, 3)

CLSIM_INLINE ulong clsim_now(void) {
#if CLSIM_CLOCK
  return clock_read_device();
#else
  return 0;
#endif
}

CLSIM_INLINE uint clsim_group(void) {
  return get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

CLSIM_INLINE global ulong* clsim_unit(global uint* buffer, uint unit) { return (global ulong*)buffer + 2 * (size_t)unit; }

// Takes units from a table and gives the first one's index in the buffer, or 0 if they do not fit. A full table
// goes on counting, to tell how much was needed, until the count would wrap around.
CLSIM_INLINE uint clsim_take(global uint* buffer, int kind, uint units) {
  global clsim_table* table = (global clsim_table*)buffer + kind;
  if (table->count >> 31) return 0;
  uint at = atomic_add(&table->count, units);
  return at <= table->capacity && units <= table->capacity - at ? table->first + at : 0;
}

CLSIM_INLINE global clsim_call* clsim_row(global uint* buffer, uint launch) {
  return (global clsim_call*)clsim_unit(buffer, ((global clsim_table*)buffer)[CLSIM_CALLS].first) + launch;
}

CLSIM_INLINE void clsim_write_note(global uint* buffer, uint launch, uint about, ulong value) {
  uint unit = clsim_take(buffer, CLSIM_NOTES, 1);
  if (unit) *(global clsim_note*)clsim_unit(buffer, unit) = (clsim_note){launch, about, value};
}

// Events and queues are opaque, so their bytes stand for them.
CLSIM_INLINE ulong clsim_handle(const void* object, uint size) {
  return size >= 8 ? *(const ulong*)object : *(const uint*)object;
}

// Work-groups

// A launch of known group size has a unit for each group's start and end, from `spans` on. Any other writes notes.
CLSIM_APART void clsim_stamp(global uint* buffer, uint launch, uint spans, uint group, uint edge, ulong size) {
  if (spans) {
    clsim_unit(buffer, spans + group)[edge] = clsim_now();
  } else if (launch != CLSIM_NONE) {
    if (edge == CLSIM_STARTED && group == 0) clsim_write_note(buffer, launch, CLSIM_GROUP_SIZE, size);
    if (CLSIM_CLOCK) clsim_write_note(buffer, launch, group << 2 | edge, clsim_now());
  }
}

CLSIM_INLINE void clsim_begin(global uint* buffer, uint launch, uint spans) {
  if (spans != CLSIM_NONE && __builtin_expect(get_local_linear_id() == 0, 0))
    clsim_stamp(buffer, launch, spans, clsim_group(), CLSIM_STARTED,
                get_local_size(0) | (ulong)get_local_size(1) << 20 | (ulong)get_local_size(2) << 40);
}

// Where work-items run side by side, one in every 16 writes the end, and the last to write wins.
CLSIM_INLINE void clsim_end(global uint* buffer, uint launch, uint spans) {
  uint done = get_local_linear_id() + 1;
  bool is_last = done == (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
  if (CLSIM_CLOCK && spans != CLSIM_NONE && __builtin_expect(is_last || (!CLSIM_SERIAL && done % 16 == 0), 0))
    clsim_stamp(buffer, launch, spans, clsim_group(), CLSIM_ENDED, 0);
}

// Calls. The two clock readings of each enclose the recorder's own work, so that none counts as the kernel's.

#define CLSIM_CALLER CLSIM_ARGUMENTS, clsim_group(), (uint)get_local_linear_id()
#define CLSIM_CALLER_PARAMETERS global uint *buffer, uint parent, uint group, uint item
#define CLSIM_OPEN(kind) clsim_open(buffer, parent, group, item, kind)

CLSIM_INLINE uint clsim_open(CLSIM_CALLER_PARAMETERS, uint kind) {
  ulong called = clsim_now();
  uint units = sizeof(clsim_call) / 16, unit = clsim_take(buffer, CLSIM_CALLS, units);
  if (!unit) return CLSIM_NONE;
  global clsim_call* call = (global clsim_call*)clsim_unit(buffer, unit);
  call->called = called;
  call->kind = kind;
  call->parent = parent;
  call->group = group;
  call->item = item;
  return (unit - ((global clsim_table*)buffer)[CLSIM_CALLS].first) / units;
}

CLSIM_INLINE int clsim_close(global uint* buffer, uint row, int result, const clk_event_t* event) {
  if (row == CLSIM_NONE) return result;
  global clsim_call* call = clsim_row(buffer, row);
  if (event && result == CLK_SUCCESS) call->event = clsim_handle(event, sizeof *event);
  call->result = result;
  call->returned = clsim_now();
  return result;
}

CLSIM_INLINE void clsim_place(global uint* buffer, uint row, queue_t queue, uint waits, const clk_event_t* list) {
  if (row == CLSIM_NONE) return;
  queue_t usual = get_default_queue();
  ulong handle = clsim_handle(&queue, sizeof queue);
  clsim_row(buffer, row)->queue = handle == clsim_handle(&usual, sizeof usual) ? 0 : handle;
  for (uint k = 0; list && k < waits; k++)
    clsim_write_note(buffer, row, CLSIM_WAITS_FOR, clsim_handle(list + k, sizeof *list));
}

CLSIM_APART clsim_child clsim_before(CLSIM_CALLER_PARAMETERS, uint site, queue_t queue, int flags, uint waits,
                                     const clk_event_t* list, uint local_bytes, uint dimensions, size_t x, size_t y,
                                     size_t z, size_t local_x, size_t local_y, size_t local_z) {
  clsim_child child = {CLSIM_OPEN(CLSIM_KERNEL), 0};
  if (child.launch == CLSIM_NONE) return child;
  clsim_place(buffer, child.launch, queue, waits, list);
  global clsim_call* call = clsim_row(buffer, child.launch);
  size_t items[] = {x, y, z}, sizes[] = {local_x, local_y, local_z};
  float groups = 1;
  ulong exact = 1;
  for (uint d = 0; d < 3; d++) {
    size_t across = sizes[d] ? (items[d] + sizes[d] - 1) / sizes[d] : 0;
    call->global_size[d] = items[d];
    call->local_size[d] = sizes[d];
    groups *= across;
    exact *= across;
  }
  if (CLSIM_CLOCK && groups > 0 && groups < 1 << 28) child.spans = clsim_take(buffer, CLSIM_SPANS, exact);
  call->spans = child.spans;
  call->dimensions = dimensions;
  call->local_bytes = local_bytes;
  call->site = site;
  call->setting = flags == CLK_ENQUEUE_FLAGS_NO_WAIT ? 0 : flags == CLK_ENQUEUE_FLAGS_WAIT_KERNEL ? 1 : 2;
  call->ticks_in_runtime = clsim_now();
  return child;
}

// Whether the recorder may ask for an event of its own, which it needs to capture the child's two values. Where
// events are scarce, it counts those it holds, and the child gives its event back as it starts.
CLSIM_INLINE bool clsim_borrow_event(global uint* buffer) {
  global uint* held = &((global clsim_table*)buffer)->held_events;
  if (!CLSIM_SPARE_EVENTS || atomic_inc(held) < CLSIM_SPARE_EVENTS) return true;
  atomic_dec(held);
  return false;
}

CLSIM_INLINE void clsim_return_event(global uint* buffer, bool has_borrowed) {
  if (CLSIM_SPARE_EVENTS && has_borrowed) atomic_dec(&((global clsim_table*)buffer)->held_events);
}

// `event` is the one that the call made, if any. `is_ours` says that the program did not ask for it.
CLSIM_APART int clsim_after(global uint* buffer, uint row, int result, clk_event_t* event, bool is_ours, bool captures) {
  global clsim_call* call = row == CLSIM_NONE ? 0 : clsim_row(buffer, row);
  if (call) call->ticks_in_runtime = (uint)clsim_now() - call->ticks_in_runtime;
  if (event && result == CLK_SUCCESS) {
    if (call && (is_ours || captures))
      capture_event_profiling_info(*event, CLK_PROFILING_COMMAND_EXEC_TIME, call->captured);
    if (is_ours) release_event(*event);
  }
  return clsim_close(buffer, row, result, is_ours ? 0 : event);
}

// These enclose an enqueue_kernel call. One that fails with the recorder's event is made again without it, as the
// program wrote it.
#define CLSIM_BEFORE_ENQUEUE(site, queue, flags, range, waits, list, event, local_bytes)            \
  queue_t clsim_queue = queue;                                                                      \
  kernel_enqueue_flags_t clsim_flags = flags;                                                       \
  clsim_range clsim_sizes = range;                                                                  \
  uint clsim_waits = waits;                                                                         \
  const clk_event_t* clsim_list = list;                                                             \
  clk_event_t clsim_own, *clsim_event = event;                                                      \
  clsim_child clsim_made = clsim_before(                                                            \
      CLSIM_CALLER, site, clsim_queue, clsim_flags, clsim_waits, clsim_list, local_bytes,           \
      clsim_sizes.dimensions, clsim_sizes.x, clsim_sizes.y, clsim_sizes.z,                          \
      clsim_sizes.local_x, clsim_sizes.local_y, clsim_sizes.local_z);                               \
  uint clsim_next = clsim_made.launch, clsim_next_spans = clsim_made.spans;                         \
  bool clsim_ours = !clsim_event && clsim_borrow_event(clsim_buffer);                               \
  if (clsim_ours) clsim_event = &clsim_own;                                                         \
  int clsim_result;                                                                                 \
  for (;;) {                                                                                        \
    clsim_result =
#define CLSIM_LAUNCH clsim_queue, clsim_flags, clsim_sizes.real, clsim_waits, clsim_list, clsim_event
#define CLSIM_AFTER_ENQUEUE(captures)                                                    \
    if (clsim_result == CLK_SUCCESS || !clsim_ours) break;                               \
    clsim_return_event(clsim_buffer, true);                                              \
    clsim_ours = false;                                                                  \
    clsim_event = 0;                                                                     \
  }                                                                                      \
  clsim_after(clsim_buffer, clsim_next, clsim_result, clsim_event, clsim_ours, captures)

// These enclose the body of an enqueued block, in which clsim_launch is the child's own row.
#if CLSIM_SPARE_EVENTS
#define CLSIM_CHILD_STARTS clsim_return_event(clsim_buffer, clsim_ours && get_global_linear_id() == 0)
#else
#define CLSIM_CHILD_STARTS
#endif
#define CLSIM_BLOCK_BEGIN                                             \
  uint clsim_launch = clsim_next, clsim_spans = clsim_next_spans;     \
  CLSIM_CHILD_STARTS;                                                 \
  CLSIM_BEGIN
#define CLSIM_BEGIN clsim_begin(CLSIM_ARGUMENTS, clsim_spans);
#define CLSIM_END clsim_exit: __attribute__((unused)); clsim_end(CLSIM_ARGUMENTS, clsim_spans);

CLSIM_APART int clsim_enqueue_marker(CLSIM_CALLER_PARAMETERS, queue_t queue, uint waits, const clk_event_t* list,
                                     clk_event_t* event) {
  uint row = CLSIM_OPEN(CLSIM_MARKER);
  clsim_place(buffer, row, queue, waits, list);
  return clsim_close(buffer, row, enqueue_marker(queue, waits, list, event), event);
}

CLSIM_APART clk_event_t clsim_create_user_event(CLSIM_CALLER_PARAMETERS) {
  uint row = CLSIM_OPEN(CLSIM_USER_EVENT);
  clk_event_t event = create_user_event();
  clsim_close(buffer, row, is_valid_event(event) ? CLK_SUCCESS : CLK_EVENT_ALLOCATION_FAILURE, &event);
  return event;
}

CLSIM_APART void clsim_set_user_event_status(CLSIM_CALLER_PARAMETERS, clk_event_t event, int status) {
  uint row = CLSIM_OPEN(CLSIM_SET_STATUS);
  if (row != CLSIM_NONE) clsim_row(buffer, row)->setting = status;
  set_user_event_status(event, status);
  clsim_close(buffer, row, CLK_SUCCESS, &event);
}

CLSIM_APART void clsim_retain_event(CLSIM_CALLER_PARAMETERS, clk_event_t event) {
  uint row = CLSIM_OPEN(CLSIM_RETAIN);
  retain_event(event);
  clsim_close(buffer, row, CLK_SUCCESS, &event);
}

CLSIM_APART void clsim_release_event(CLSIM_CALLER_PARAMETERS, clk_event_t event) {
  uint row = CLSIM_OPEN(CLSIM_RELEASE);
  release_event(event);
  clsim_close(buffer, row, CLK_SUCCESS, &event);
}

#if CLSIM_CAPTURES
// An event may be captured only once. So the program's capture stands, and a small child copies the values.
CLSIM_APART void clsim_capture_event_profiling_info(CLSIM_CALLER_PARAMETERS, clk_event_t event,
                                                    clk_profiling_info name, global void* values) {
  uint row = CLSIM_OPEN(CLSIM_CAPTURE);
  capture_event_profiling_info(event, name, values);
  if (row != CLSIM_NONE) {
    global ulong *from = (global ulong*)values, *to = clsim_row(buffer, row)->captured;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &event, 0, ^{
      to[0] = from[0];
      to[1] = from[1];
    });
  }
  clsim_close(buffer, row, CLK_SUCCESS, &event);
}
#endif
