// Recording one call of the host: its row, its wait list, and the time that recording it took.
#include <time.h>

#include "host.h"

struct action {
  void (*run)(void* data, uint32_t command, cl_int status);
  void* data;
  struct action* next;
};

cl_dispatch below;
pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;

static stream calls = {.name = "calls"}, waits = {.name = "waits"};

static __thread struct {
  uint32_t id;
  call* current;
  uint64_t recording;  // the recorder's time outside calls since the thread's last row
  uint64_t returned;   // from the call of that row
  uint32_t series;
  uint64_t polls_since, recording_before_polls;
} thread;

uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

uint32_t current_command(void) { return thread.current ? thread.current->row.id : 0; }

void recorder_time(uint64_t ns) { *(thread.current ? &thread.current->row.recording_within : &thread.recording) += ns; }

void when_complete(void (*run)(void*, uint32_t, cl_int), void* data) {
  struct action* action = thread.current ? malloc(sizeof *action) : NULL;
  if (!action) return;
  *action = (struct action){run, data, thread.current->actions};
  thread.current->actions = action;
}

void run_actions(struct action* action, uint32_t command, cl_int status) {
  while (action) {
    struct action done = *action;
    free(action);
    done.run(done.data, command, status);
    action = done.next;
  }
}

static uint64_t recording_until(uint64_t moment, bool restarts) {
  return is_counted_run ? time_not_own(thread.returned, moment, restarts) : thread.recording;
}

uint64_t polling_series(void) {
  if (!thread.id) thread.id = new_id();
  return (uint64_t)thread.id << 32 | thread.series;
}

void keeps_polling(void) {
  if (thread.polls_since) return;
  thread.polls_since = now();
  thread.recording_before_polls = recording_until(thread.polls_since, false);
}

void begin(call* it, enum kind kind, cl_command_queue handle, WAITS_AND_EVENT) {
  host_pauses();
  if (!thread.id) thread.id = new_id();
  *it = (call){
      .row = {.kind = (uint8_t)kind, .thread = thread.id, .called = now()},
      .wait_count = wait_list ? wait_count : 0,
      .wait_list = wait_list,
      .wanted = event,
      .outer = thread.current,
  };
  it->row.recording_before = recording_until(it->row.called, true);
  if (kind == POLL && thread.polls_since) {
    it->row.called = thread.polls_since;
    it->row.recording_before = thread.recording_before_polls;
  }
  thread.series += kind != POLL && kind != LOOK && kind != FLUSH;
  thread.recording = thread.polls_since = 0;
  thread.current = it;
  if (kind <= CREATE_USER_EVENT || kind == ALLOCATE) it->row.id = new_id();
  if (!handle) return;
  pthread_mutex_lock(&host_lock);
  if ((it->queue = find_queue(handle))) it->row.queue = it->queue->id;
  pthread_mutex_unlock(&host_lock);
}

void write_before(call* it, struct call_row row) {
  row.thread = it->row.thread;
  row.queue = it->row.queue;
  row.called = row.returned = it->row.called;
  row.recording_before = it->row.recording_before;
  it->row.recording_before = 0;
  append(&calls, &row, sizeof row);
}

// Writes the numbers of the events that a call waits for, and then its row. The caller holds the lock.
static void write_call(call* it) {
  static bool has_unknown_event;
  uint32_t ids[64];
  it->row.waits = it->wait_count + !!it->after;
  if (it->after) append(&waits, &it->after, sizeof it->after);
  for (cl_uint done = 0, count; done < it->wait_count; done += count) {
    for (count = 0; count < 64 && done + count < it->wait_count; count++) {
      if ((ids[count] = event_id(it->wait_list[done + count])) || has_unknown_event) continue;
      has_unknown_event = true;
      lacks("The program waited for an event that no recorded call made, so that command and the wait are missing.");
    }
    append(&waits, ids, count * sizeof *ids);
  }
  append(&calls, &it->row, sizeof it->row);
}

static bool has_waited(const struct call_row* row) {
  return row->flags & BLOCKING || row->kind == FINISH || row->kind == WAIT || row->kind == POLL ||
         row->kind == LOOK;
}

cl_int end(call* it, cl_int result) {
  thread.returned = it->row.returned = now();
  it->row.result = (int16_t)result;
  if (it->wanted) it->row.flags |= EVENT;
  // A failed call's wait list may not even be readable. A wait fails when one of its events has.
  if (result != CL_SUCCESS && !(it->row.kind == WAIT && result == CL_EXEC_STATUS_ERROR)) it->wait_count = 0;
  bool has_event = result == CL_SUCCESS && it->event;

  pthread_mutex_lock(&host_lock);
  write_call(it);
  bool is_due = has_event && watch(it);
  pthread_mutex_unlock(&host_lock);

  // The program may keep its wait list and the new event in one variable, so this comes after the list was read.
  if (has_event && it->wanted) *it->wanted = it->event;
  run_actions(it->actions, it->row.id, result ? result : CL_OUT_OF_HOST_MEMORY);  // those that `watch` did not take
  if (has_waited(&it->row))
    collect_after_wait(it);
  else if (is_due)
    collect(it->queue);
  thread.current = it->outer;
  // The whole of the time since the driver returned is the recorder's, whatever was booked meanwhile.
  thread.recording = now() - it->row.returned;
  host_resumes();
  return result;
}

static void before_fork(void) { pthread_mutex_lock(&host_lock); }
static void in_parent(void) { pthread_mutex_unlock(&host_lock); }
static void in_child(void) {
  thread.id = 0;
  pthread_mutex_unlock(&host_lock);
}

static void install_host(cl_dispatch* table) {
  below = *table;
  pthread_atfork(before_fork, in_parent, in_child);
  install_queues(table);
  install_events(table);
  install_kernels(table);
  install_memory(table);
  install_transfers(table);
  install_extensions(table);
}
STAGE(HOST_STAGE, install_host)
