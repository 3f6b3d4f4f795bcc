// Collecting the stamps of commands once they are complete, without ever waiting for one.
//
// A thread of the layer does it now and then, so that it costs the program little, and Ctrl-C in a long clFinish does
// not lose what ran meanwhile. Each of the program's threads also collects its own queues, after a call in which it
// has waited and after every so many commands. The rest is collected at exit.
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "host.h"

// A row of the stream "stamps".
struct stamps_row {
  uint32_t id;
  int32_t status;
  uint64_t stamps[5];  // QUEUED, SUBMIT, START, END and COMPLETE on the device's clock; 0 where there is none
};

enum { COMMANDS_BETWEEN = 4096, MILLISECONDS_BETWEEN = 10, IDLE_ROUNDS = 100, BATCH = 64 };

static stream stamps = {.name = "stamps"};
static queue* listed;  // the queues that may have uncollected commands
static int collectors;  // threads that are collecting a queue
static bool is_prepared, has_thread, has_exited;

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

// Collects those that are complete of the BATCH commands after `*passed`, or from the front if that is NULL. `*passed`
// becomes the last that is not. Returns how many were collected. It is called with the lock, and gives it up meanwhile.
static size_t collect_batch(queue* from, command** passed) {
  command* batch[BATCH];
  struct stamps_row rows[BATCH];
  size_t count = 0, asked = 0, done = 0, unheld = 0;
  command** link = *passed ? &(*passed)->next : &from->first;
  for (command* each = *link; each && count < BATCH; each = each->next) batch[count++] = each;
  pthread_mutex_unlock(&host_lock);
  for (; asked < count && (done == asked || from->is_out_of_order); asked++)
    if (read_stamps(batch[asked], &rows[done])) batch[done++] = batch[asked];
  append(&stamps, rows, done * sizeof *rows);
  for (size_t at = 0; at < done; at++) run_actions(batch[at]->actions, rows[at].id, rows[at].status);

  pthread_mutex_lock(&host_lock);
  for (size_t at = 0; at < done; at++) {
    batch[at]->is_uncollected = false;
    if (!batch[at]->references) batch[unheld++] = batch[at];
  }
  while (asked--) {
    if ((*link)->is_uncollected) link = &(*passed = *link)->next;
    else *link = (*link)->next;
  }
  if (!*link) from->last = *passed;
  pthread_mutex_unlock(&host_lock);
  for (size_t at = 0; at < unheld; at++) {
    below.clReleaseEvent(batch[at]->event);
    free(batch[at]);
  }
  pthread_mutex_lock(&host_lock);
  return done;
}

// Collects one queue, unless another thread is at it. That one then goes round once more. In a queue that is out of
// order any command may be complete, but only a thorough round goes on after a batch without one. The caller holds the
// lock.
static void collect_queue(queue* from, bool is_thorough) {
  from->is_asked_again = true;
  if (from->is_collecting) return;
  from->is_collecting = true;
  collectors++;
  while (from->is_asked_again) {
    from->is_asked_again = false;
    for (command* passed = NULL; passed ? from->is_out_of_order && passed->next : from->first != NULL;)
      if (!collect_batch(from, &passed) && !is_thorough) break;
  }
  from->is_collecting = false;
  collectors--;
}

// Collects the queues that `thread` used last, or with 0 all of them. The caller holds the lock.
static void collect_listed(uint32_t thread) {
  for (queue* each = listed; each; each = each->next_listed)
    if (!thread || each->last_thread == thread) collect_queue(each, !thread);
  for (queue** link = &listed; *link;) {
    (*link)->is_listed = (*link)->first != NULL;
    if ((*link)->is_listed)
      link = &(*link)->next_listed;
    else
      *link = (*link)->next_listed;
  }
}

void collect(queue* from) {
  pthread_mutex_lock(&host_lock);
  collect_queue(from, false);
  pthread_mutex_unlock(&host_lock);
}

static void pause_for(long microseconds) { nanosleep(&(struct timespec){0, microseconds * 1000}, NULL); }

// The thread ends when it has found nothing to collect for a while, so an idle program has none.
static void* collect_now_and_then(void* unused) {
  for (int idle = 0; idle < IDLE_ROUNDS;) {
    pause_for(1000 * MILLISECONDS_BETWEEN);
    pthread_mutex_lock(&host_lock);
    idle = listed && !has_exited ? 0 : idle + 1;
    has_thread = idle < IDLE_ROUNDS;
    if (!idle) collect_listed(0);
    pthread_mutex_unlock(&host_lock);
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

// Whether a queue that `thread` used last, or with 0 any queue, is being collected. The caller holds the lock.
static bool is_being_collected(uint32_t thread) {
  for (queue* each = listed; thread && each; each = each->next_listed)
    if (each->is_collecting && each->last_thread == thread) return true;
  return !thread && collectors;
}

// Lets other threads run until they have collected those queues. There is a limit, since such a thread may be held up
// in the driver by this one. The caller holds the lock.
static void give_way(uint32_t thread, uint64_t ns) {
  for (uint64_t until = 0; is_being_collected(thread);) {
    if (!until) until = now() + ns;
    if (now() > until) return;
    pthread_mutex_unlock(&host_lock);
    sched_yield();
    pthread_mutex_lock(&host_lock);
  }
}

void collect_after_wait(const call* it) {
  pthread_mutex_lock(&host_lock);
  adopt_queues(it);
  if (it->queue) it->queue->last_thread = it->row.thread;
  collect_listed(it->row.thread);
  give_way(it->row.thread, 5000000);  // so that a crash just after the wait loses nothing
  pthread_mutex_unlock(&host_lock);
}

// The layer's thread must not be in the driver when that shuts down. The program's may still wait, and so collect.
static void collect_at_exit(void) {
  wait_for_counted_launches();
  pthread_mutex_lock(&host_lock);
  has_exited = true;
  collect_listed(0);
  give_way(0, 2000000000);
  pthread_mutex_unlock(&host_lock);
}

static void forget_in_child(void) {
  listed = NULL;
  collectors = 0;
  has_thread = false;
}

bool collect_later(queue* of, command* new, uint32_t thread) {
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
  of->last_thread = thread;
  if (!of->is_listed) {
    of->is_listed = true;
    of->next_listed = listed;
    listed = of;
  }
  return ++of->enqueued % COMMANDS_BETWEEN == 0;
}
