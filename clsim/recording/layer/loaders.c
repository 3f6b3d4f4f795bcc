// Every ICD loader in the process must load the layer.
//
// A loader does so only when it is first asked for its platforms. A library that is handed a queue may never ask its
// own loader, and its calls would go straight to the driver. So the layer asks each loader itself: those that are there
// when a context is made, and later ones as they are loaded.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>

#include "layer.h"

enum { LOADERS_STAGE = 90 };

typedef struct {
  char* paths[MOST_LOADERS];
  int count;
} libraries;

static cl_dispatch below;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static libraries with_layer, asked;
static bool has_context;

// Whether the path is among the libraries. If it `adds`, it is there afterwards.
static bool is_among(libraries* known, const char* path, bool adds) {
  pthread_mutex_lock(&lock);
  int at = 0;
  while (at < known->count && strcmp(known->paths[at], path)) at++;
  bool is_there = at < known->count || at == MOST_LOADERS;
  if (!is_there && adds && (known->paths[at] = strdup(path))) known->count++;
  pthread_mutex_unlock(&lock);
  return is_there;
}

// The stages keep calling into a loader, even if the program closes it and opens it again.
int add_loader(const cl_dispatch* table) {
  static int loaders;
  Dl_info library;
  if (dladdr((void*)table->clFinish, &library)) {
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    is_among(&with_layer, library.dli_fname, true);
  }
  return __atomic_fetch_add(&loaders, 1, __ATOMIC_RELAXED);
}

static int find_new_loader(struct dl_phdr_info* library, size_t size, void* found) {
  (void)size;
  const char* name = strrchr(library->dlpi_name, '/');
  if (!name || !begins(name, "/libOpenCL") || is_among(&asked, library->dlpi_name, true)) return 0;
  return (*(char**)found = strdup(library->dlpi_name)) != NULL;
}

static void ask_loaders(void) {
  for (char* path; dl_iterate_phdr(find_new_loader, &path); free(path)) {
    if (is_among(&with_layer, path, false)) continue;
    void* loader = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    cl_int (*get_platforms)(cl_uint, cl_platform_id*, cl_uint*) = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    cl_uint count;
    if (!get_platforms) continue;
    get_platforms(0, NULL, &count);
    if (!is_among(&with_layer, path, false))
      lacks("The program also loaded %s, which ignores layers. Any calls through that loader are missing.", path);
  }
}

// The start-up code of every shared library calls this hook of the profiler gprof, if the process has one. Unlike a
// wrapper of `dlopen`, it changes nothing about how libraries are found.
EXPORTED void __gmon_start__(void) {
  if (__atomic_load_n(&has_context, __ATOMIC_ACQUIRE)) ask_loaders();
}

static cl_context created(cl_context context) {
  Dl_info layer;
  if (!context || __atomic_exchange_n(&has_context, true, __ATOMIC_ACQ_REL)) return context;
  if (dladdr((void*)created, &layer)) dlopen(layer.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  ask_loaders();
  return context;
}

typedef void (*notified)(const char*, const void*, size_t, void*);

static cl_context create(const intptr_t* properties, cl_uint count, const cl_device_id* devices, notified notify,
                         void* data, cl_int* error) {
  return created(below.clCreateContext(properties, count, devices, notify, data, error));
}

static cl_context create_from_type(const intptr_t* properties, cl_bitfield type, notified notify, void* data,
                                   cl_int* error) {
  return created(below.clCreateContextFromType(properties, type, notify, data, error));
}

static void install_loaders(cl_dispatch* table) {
  below = *table;
  table->clCreateContext = create;
  table->clCreateContextFromType = create_from_type;
}
STAGE(LOADERS_STAGE, install_loaders)
