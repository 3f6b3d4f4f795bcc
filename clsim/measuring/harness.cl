// What the generated bodies call, in OpenCL C. Call and the constants in capitals are generated above this.

// For each call: END-START and COMPLETE-START as captured, the code of a failure, and room for its event.
typedef struct { ulong end, complete; long code; ulong event; } Outcome;

#define FUNCTION
#define GLOBAL global
#define SHARED global const uint* plan, global Outcome* outcomes, global float4* data, uint shift
#define PASS plan, outcomes, data, shift
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_EVENTS barrier(CLK_GLOBAL_MEM_FENCE)
#if DIMENSIONS == 1
#define WIDE_ITEM get_local_id(0)
#define WIDE_ITEMS get_local_size(0)
#define GROUP ((uint)get_group_id(0))
#else
#define WIDE_ITEM (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define WIDE_ITEMS (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define GROUP ((uint)(get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2))))
#endif
#define ITEM ((uint)WIDE_ITEM)
#define ITEMS ((uint)WIDE_ITEMS)

#ifdef CALIBRATED_LOOP
// Each round needs the one before, so its time is a latency, which other work disturbs least.
void pass_ticks(global float4* data, ulong rounds) {
  uint x = (uint)rounds;
  for (ulong i = 0; i < rounds; i++) x = x * x + 1;
  if (x == 0x12345679) data[0].x = 0;  // without an effect, the compiler would drop the loop
}
#else
ulong now(void) {
#ifdef GLOBALTIMER
  ulong time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return clock_read_device();
#endif
}

void watch_clock(ulong ticks) {
  ulong began = now();
  while (now() - began < ticks) {}
}
#define pass_ticks(data, ticks) watch_clock(ticks)
#endif

// TICKS is per nanosecond, in units of 2**-24. It is measured with this probe before the program is built.
#define hold(ns) pass_ticks(data, TICKS == 1 << 24 ? (ns) : (ns) * TICKS >> 24)

kernel void probe(ulong ticks, global float4* data) {
  if (ITEM == 0) pass_ticks(data, ticks);
  SYNC;
}

float4 first_values(void) { return (float4)(0, 1, 2, 3) + ITEM; }
float4 zeros(void) { return 0; }
float4 multiply_add(float4 a, float x, float y) { return fma(a, x, y); }
float4 add(float4 a, float4 b) { return a + b; }

#ifdef DEVICE_ENQUEUE
#define EVENT(id) (*(global clk_event_t*)&outcomes[id].event)

int enqueue_body(SHARED, global const Call* call, ndrange_t range, uint waits, clk_event_t* list, clk_event_t* event);

ndrange_t range_of(global const Call* call) {
#if DIMENSIONS > 1
  size_t whole[] = {call->global_x, call->global_y, call->global_z};
  size_t part[] = {call->local_x, call->local_y, call->local_z};
  if (call->dimensions == 3) return ndrange_3D(whole, part);
  if (call->dimensions == 2) return ndrange_2D(whole, part);
#endif
  return ndrange_1D(call->global_x, call->local_x);
}

// An event has a reference for each call that names it, and that call releases it.
void make_call(SHARED, global const Call* call) {
  global const uint* named = (global const uint*)(call + 1);
  clk_event_t list[LONGEST_WAIT_LIST], event;
  uint waits = 0;
  for (uint k = 0; k < call->waits; k++)
    if (!outcomes[named[k]].code) list[waits++] = EVENT(named[k]);

  int code = CLK_SUCCESS;
  if (call->action == KERNEL) {
    code = enqueue_body(PASS, call, range_of(call), waits, waits ? list : NULL, &event);
    if (!code) capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, &outcomes[call->id].end);
  } else if (call->action == MARKER) {
    code = waits ? enqueue_marker(get_default_queue(), waits, list, &event) : CLK_INVALID_EVENT_WAIT_LIST;
  } else if (call->action == CREATE_EVENT) {
    event = create_user_event();
    if (!is_valid_event(event)) code = CLK_EVENT_ALLOCATION_FAILURE;
  } else if (waits) {
    set_user_event_status(list[0], CL_COMPLETE);
  }
  for (uint k = 0; k < waits; k++) release_event(list[k]);

  if (code) {
    outcomes[call->id].code = code;
  } else if (call->uses) {
    for (uint k = 1; k < call->uses; k++) retain_event(event);
    EVENT(call->id) = event;
    mem_fence(CLK_GLOBAL_MEM_FENCE);  // a child may be the one to name it
  } else if (call->action != SET_EVENT) {
    release_event(event);
  }
}
#endif
