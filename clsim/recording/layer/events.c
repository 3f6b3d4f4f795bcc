// The calls that wait for, make or ask about events.
//
// The layer takes no reference of its own. It puts off the program's last release until it has read the stamps, so
// the program sees the reference counts that it would see anyway.
#include "host.h"

static map commands;  // by event, for as long as the program holds it
static stream stamps_read = {.name = "stamps_read"};

uint32_t event_id(cl_event event) {
  command* found = map_get(&commands, event);
  return found ? found->id : 0;
}

void adopt_queues(const call* it) {
  for (cl_uint at = 0; at < it->wait_count; at++) {
    command* found = map_get(&commands, it->wait_list[at]);
    if (found && found->queue) found->queue->last_thread = it->row.thread;
  }
}

bool watch(call* it) {
  command* new = it->wanted || it->queue ? malloc(sizeof *new) : NULL;
  if (!new) return false;
  *new = (command){.event = it->event, .id = it->row.id, .queue = it->queue, .references = it->wanted != NULL};
  new->is_unset = it->row.kind == CREATE_USER_EVENT;
  if (it->wanted && !map_put(&commands, it->event, new)) {
    free(new);
    return false;
  }
  if (!it->queue) return false;
  new->hides_profiling = it->queue->hides_profiling;
  new->actions = it->actions;
  it->actions = NULL;
  return collect_later(it->queue, new, it->row.thread);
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
  if (found && !is_hidden && !found->were_stamps_read) append(&stamps_read, &found->id, sizeof found->id);
  if (found) found->were_stamps_read = true;
  pthread_mutex_unlock(&host_lock);
  if (is_hidden) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return below.clGetEventProfilingInfo(event, name, size, value, size_ret);
}

// Asking again and again until an event is complete, with no other call between, is a way to wait for it: a POLL, from
// the first question on. Any other question that finds it complete is a LOOK, after which the program would have gone
// on whatever the answer.
static cl_int get_event_info(cl_event event, QUERY) {
  cl_int result = below.clGetEventInfo(event, name, size, value, size_ret), status;
  if (result || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value) return result;
  memcpy(&status, value, sizeof status);
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  bool is_open = found && !found->is_known_complete, has_polled = is_open && found->polled_in == polling_series();
  if (is_open) {
    found->polled_in = polling_series();
    found->is_known_complete = status <= CL_COMPLETE;
  }
  pthread_mutex_unlock(&host_lock);
  if (is_open && status > CL_COMPLETE) keeps_polling();
  if (!is_open || status > CL_COMPLETE) return result;
  call it;
  begin(&it, has_polled ? POLL : LOOK, NULL, 1, &event, NULL);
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
  pthread_mutex_lock(&host_lock);
  command* found = map_get(&commands, event);
  bool is_valid = found && found->is_unset && status <= CL_COMPLETE;
  if (is_valid) found->is_unset = false;
  pthread_mutex_unlock(&host_lock);
  if (is_valid) {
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
