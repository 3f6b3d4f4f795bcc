// Launches an empty kernel many times, and prints the host's processor time for each launch in nanoseconds.
//
// A user event holds each batch back until all of it is enqueued, so that the device does not compete with the calls.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 500 };

static double thread_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void* a, const void* b) { return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b); }

int main(int count, char** words) {
  int batches = atoi(words[1]) / BATCH;
  const char* source = "kernel void nothing(int round) {}";
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "nothing", NULL);

  double* times = malloc(batches * sizeof *times);
  for (int batch = 0; batch < batches; batch++) {
    cl_event gate = clCreateUserEvent(context, NULL), done;
    clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
    double since = thread_ns();
    for (int launch = 0; launch < BATCH; launch++) {
      size_t items = 1 + launch % 3;
      clSetKernelArg(kernel, 0, sizeof launch, &launch);
      if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, launch == BATCH - 1 ? &done : NULL))
        return 1;
    }
    times[batch] = thread_ns() - since;
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFlush(queue);
    // Sleeping keeps this thread from running kernels itself, so what is timed next is the recorder's collecting.
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;) {
      nanosleep(&(struct timespec){0, 200000}, NULL);
      since = thread_ns();
      clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    }
    clFinish(queue);
    times[batch] += thread_ns() - since;
    clReleaseEvent(gate);
    clReleaseEvent(done);
  }
  qsort(times, batches, sizeof *times, ascending);
  printf("%.0f\n", times[batches / 2] / BATCH);
  return 0;
}
