// Events: collecting the stamps of commands, and the calls that wait for, make or ask about events.
//
// The layer takes no reference of its own. It puts off the program's last release until it has read the stamps, so
// the program sees the reference counts that it would see anyway.
#include "host.h"

// A row of the stream "stamps".
struct stamps_row {
  uint32_t id;
  int32_t status;
  uint64_t stamps[5];  // QUEUED, SUBMIT, START, END and COMPLETE on the device's clock; 0 where there is none
};

typedef struct command {
  cl_event event;
  uint32_t id;
  int references;  // the program's
  bool is_uncollected, hides_profiling;
  bool is_known_complete;    // the program has polled it, and was told so
  uint64_t first_polled;     // when the program first asked and was told that it is not complete
  struct action* actions;
  struct command* next;
} command;

// A program that never waits has its queue looked at after this many commands, so that events do not pile up.
enum { COLLECT_EVERY = 128, BATCH = 64 };

static stream stamps = {.name = "stamps"};
static map commands;  // by event, for as long as the program holds it
static queue* listed;  // the queues that may have uncollected commands

uint32_t event_id(cl_event event) {
  command* found = map_get(&commands, event);
  return found ? found->id : 0;
}

static void forget_in_child(void) { listed = NULL; }

bool watch(call* it) {
  static bool is_prepared;
  if (!is_prepared) {
    // Handlers run in reverse order. By now the driver has registered its own, so this one finds it still working.
    atexit(collect);
    pthread_atfork(NULL, NULL, forget_in_child);
    is_prepared = true;
  }
  queue* queue = it->queue;
  command* new = malloc(sizeof *new);
  if (!new) return false;
  *new = (command){.event = it->event, .id = it->row.id, .references = it->wanted != NULL};
  if (it->wanted && !map_put(&commands, it->event, new)) {
    free(new);
    return false;
  }
  if (!queue) {
    if (!it->wanted) free(new);
    return false;
  }
  new->is_uncollected = true;
  new->hides_profiling = queue->hides_profiling;
  new->actions = it->actions;
  it->actions = NULL;
  *(queue->first ? &queue->last->next : &queue->first) = new;
  queue->last = new;
  if (!queue->is_listed) {
    queue->is_listed = true;
    queue->next_listed = listed;
    listed = queue;
  }
  return ++queue->enqueued % COLLECT_EVERY == 0;
}

// Fills in the row and returns true, if the command is complete or has failed.
static bool read_stamps(const command* of, struct stamps_row* row) {
  *row = (struct stamps_row){.id = of->id};
  if (below.clGetEventInfo(of->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof row->status, &row->status, NULL))
    row->status = CL_INVALID_VALUE;
  if (row->status > CL_COMPLETE) return false;
  for (cl_uint at = 0; at < 5 && row->status == CL_COMPLETE; at++)
    if (below.clGetEventProfilingInfo(of->event, CL_PROFILING_COMMAND_QUEUED + at, 8, &row->stamps[at], NULL))
      row->stamps[at] = 0;
  return true;
}

// Collects up to BATCH commands from the front of the queue, and returns whether there may be more.
// It is called with the lock, and gives it up meanwhile.
static bool collect_batch(queue* from) {
  command* batch[BATCH];
  struct stamps_row rows[BATCH];
  size_t count = 0, done = 0, unheld = 0;
  for (command* each = from->first; each && count < BATCH; each = each->next) batch[count++] = each;
  pthread_mutex_unlock(&host_lock);
  while (done < count && read_stamps(batch[done], &rows[done])) done++;
  append(&stamps, rows, done * sizeof *rows);
  for (size_t at = 0; at < done; at++) run_actions(batch[at]->actions, rows[at].id, rows[at].status);

  pthread_mutex_lock(&host_lock);
  if (done) from->first = batch[done - 1]->next;
  for (size_t at = 0; at < done; at++) {
    batch[at]->is_uncollected = false;
    if (!batch[at]->references) batch[unheld++] = batch[at];
  }
  pthread_mutex_unlock(&host_lock);
  for (size_t at = 0; at < unheld; at++) {
    below.clReleaseEvent(batch[at]->event);
    free(batch[at]);
  }
  pthread_mutex_lock(&host_lock);
  return done == count && from->first;
}

void collect(void) {
  static bool is_collecting, is_asked_again;
  pthread_mutex_lock(&host_lock);
  // One thread collects at a time. Another does not wait for it, but has it go round once more.
  is_asked_again = true;
  if (!is_collecting) {
    is_collecting = true;
    while (is_asked_again) {
      is_asked_again = false;
      for (queue* each = listed; each; each = each->next_listed)
        while (each->first && collect_batch(each)) continue;
    }
    for (queue** link = &listed; *link;) {
      (*link)->is_listed = (*link)->first != NULL;
      if ((*link)->is_listed)
        link = &(*link)->next_listed;
      else
        *link = (*link)->next_listed;
    }
    is_collecting = false;
  }
  pthread_mutex_unlock(&host_lock);
}

static cl_int retain_event(cl_event event) {
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  if (found) found->references++;
  pthread_mutex_unlock(&host_lock);
  return below.clRetainEvent(event);
}

static cl_int release_event(cl_event event) {
  bool is_put_off = false;
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  if (found && !--found->references) {
    map_take(&commands, event);
    if (!(is_put_off = found->is_uncollected)) free(found);
  }
  pthread_mutex_unlock(&host_lock);
  return is_put_off ? CL_SUCCESS : below.clReleaseEvent(event);
}

static cl_int get_profiling_info(cl_event event, QUERY) {
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  bool is_hidden = found && found->hides_profiling;
  pthread_mutex_unlock(&host_lock);
  return is_hidden ? CL_PROFILING_INFO_NOT_AVAILABLE : below.clGetEventProfilingInfo(event, name, size, value, size_ret);
}

// Asking until an event is complete is a way to wait for it. It is recorded once, from the first question.
static cl_int get_event_info(cl_event event, QUERY) {
  cl_int result = below.clGetEventInfo(event, name, size, value, size_ret), status;
  if (result || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value) return result;
  memcpy(&status, value, sizeof status);
  uint64_t since = 0;
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  if (found && !found->is_known_complete) {
    if (!found->first_polled) found->first_polled = now();
    if ((found->is_known_complete = status <= CL_COMPLETE)) since = found->first_polled;
  }
  pthread_mutex_unlock(&host_lock);
  if (!since) return result;
  call it;
  begin(&it, POLL, NULL, 1, &event, NULL);
  it.row.called = since;
  return end(&it, result);
}

static cl_int wait_for_events(cl_uint count, const cl_event* events) {
  call it;
  begin(&it, WAIT, NULL, count, events, NULL);
  return end(&it, below.clWaitForEvents(count, events));
}

static cl_event create_user_event(cl_context context, cl_int* error) {
  call it;
  cl_int result;
  cl_event event = NULL;
  begin(&it, CREATE_USER_EVENT, NULL, 0, NULL, &event);
  it.event = below.clCreateUserEvent(context, &result);
  end(&it, result);
  if (error) *error = result;
  return event;
}

// The row is written first: once the event is set, another thread may release it.
static cl_int set_user_event(cl_event event, cl_int status) {
  if (status <= CL_COMPLETE) {
    call it;
    begin(&it, SET_USER_EVENT, NULL, 1, &event, NULL);
    it.row.detail = (uint32_t)status;
    end(&it, CL_SUCCESS);
  }
  return below.clSetUserEventStatus(event, status);
}

typedef struct {
  void (*function)(cl_event, cl_int, void*);
  void* data;
  uint32_t command;
} callback;

// What a callback goes on to do is caused by its event.
static void call_back(cl_event event, cl_int status, void* data) {
  callback asked = *(callback*)data;
  free(data);
  call it;
  begin(&it, CALLBACK, NULL, 0, NULL, NULL);
  it.row.detail = asked.command;
  end(&it, CL_SUCCESS);
  asked.function(event, status, asked.data);
}

static cl_int set_event_callback(cl_event event, cl_int status, void (*function)(cl_event, cl_int, void*), void* data) {
  callback* asked = function && status == CL_COMPLETE ? malloc(sizeof *asked) : NULL;
  if (!asked) return below.clSetEventCallback(event, status, function, data);
  pthread_mutex_lock(&host_lock);
  *asked = (callback){function, data, event_id(event)};
  pthread_mutex_unlock(&host_lock);
  cl_int result = below.clSetEventCallback(event, status, call_back, asked);
  if (result) free(asked);
  return result;
}

void install_events(cl_dispatch* table) {
  table->clRetainEvent = retain_event;
  table->clReleaseEvent = release_event;
  table->clGetEventProfilingInfo = get_profiling_info;
  table->clGetEventInfo = get_event_info;
  table->clWaitForEvents = wait_for_events;
  table->clCreateUserEvent = create_user_event;
  table->clSetUserEventStatus = set_user_event;
  table->clSetEventCallback = set_event_callback;
}
