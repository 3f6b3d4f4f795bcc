// Collecting the stamps of commands once they are complete, without ever waiting for one.
//
// That happens after each call in which the program has waited, after every so many commands, and as it exits. A
// thread of the layer also does it now and then, or Ctrl-C in a long clFinish would lose all that ran meanwhile.
#include <signal.h>
#include <time.h>

#include "host.h"

// A row of the stream "stamps".
struct stamps_row {
  uint32_t id;
  int32_t status;
  uint64_t stamps[5];  // QUEUED, SUBMIT, START, END and COMPLETE on the device's clock; 0 where there is none
};

enum { COMMANDS_BETWEEN = 128, MILLISECONDS_BETWEEN = 100, BATCH = 64 };

static stream stamps = {.name = "stamps"};
static queue* listed;  // the queues that may have uncollected commands
static bool is_prepared, has_thread, is_collecting, is_asked_again, has_exited;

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
  pthread_mutex_lock(&host_lock);
  // One thread collects at a time. Another does not wait for it, but has it go round once more.
  is_asked_again = true;
  if (!is_collecting && !has_exited) {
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

static void pause_for(long milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL); }

// The thread ends when it finds nothing to collect, so an idle program has none.
static void* collect_now_and_then(void* unused) {
  for (bool goes_on = true; goes_on;) {
    pause_for(MILLISECONDS_BETWEEN);
    pthread_mutex_lock(&host_lock);
    goes_on = has_thread = listed && !has_exited;
    pthread_mutex_unlock(&host_lock);
    if (goes_on) collect();
  }
  return unused;
}

static void start_thread(void) {
  // It blocks all signals, which are the program's.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (!pthread_create(&thread, NULL, collect_now_and_then, NULL)) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  has_thread = true;
}

// No thread may be in the driver when that shuts down. The wait has a limit, in case this very thread is collecting.
static void collect_at_exit(void) {
  collect();
  for (int waited = 0; waited < 2000; waited++) {
    pthread_mutex_lock(&host_lock);
    bool is_over = has_exited = !is_collecting;
    pthread_mutex_unlock(&host_lock);
    if (is_over) return;
    pause_for(1);
  }
}

static void forget_in_child(void) {
  listed = NULL;
  has_thread = is_collecting = false;
}

bool collect_later(queue* of, command* new) {
  if (!is_prepared) {
    // Handlers run in reverse order. By now the driver has registered its own, so this one finds it still working.
    atexit(collect_at_exit);
    pthread_atfork(NULL, NULL, forget_in_child);
    is_prepared = true;
  }
  if (!has_thread) start_thread();
  new->is_uncollected = true;
  *(of->first ? &of->last->next : &of->first) = new;
  of->last = new;
  if (!of->is_listed) {
    of->is_listed = true;
    of->next_listed = listed;
    listed = of;
  }
  return ++of->enqueued % COMMANDS_BETWEEN == 0;
}
