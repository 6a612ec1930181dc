// What a linked Pebble program needs: a copying collector, and a report of each fault. runtime.rs does the same
// for the REPL.
#define _GNU_SOURCE
#include "../../include/mirlin.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>

// By trap code.
static const char *const messages[] = {"division by zero", "the quotient is too large", "nil has no fields"};

// The bytes that may be allocated after a collection, beyond as many as survived it.
enum { SLACK = 1 << 20 };

// Its other fields follow the references. The size is a multiple of 8.
struct object {
  void *moved;
  uint32_t size, count;
  void *references[];
};

static struct mirlin_index maps;
static char *space;
// In bytes. `used` may grow to `limit` before a collection.
static size_t used, limit;

static void out_of_memory(void) {
  fputs("error: out of memory\n", stderr);
  exit(1);
}

static struct object *take(uint32_t size) {
  used += size;
  return (struct object *)(space + used - size);
}

// Copies an object to the new space unless that has been done, and points the reference at the copy.
static void forward(void **reference, void *unused) {
  struct object *old = *reference;
  if (!old)
    return;
  if (!old->moved)
    old->moved = memcpy(take(old->size), old, old->size);
  *reference = old->moved;
}

// Cheney's algorithm: copies what the frames refer to, and then what the copies do. Leaves `wanted` bytes free.
static void collect(void *frame, size_t wanted) {
  char *old = space;
  size_t old_used = used;
  if (used > SIZE_MAX / 4 || !(space = malloc(2 * used + wanted + SLACK)))
    out_of_memory();
  used = 0;
  mirlin_visit_roots(&maps, frame, forward, NULL);
  for (size_t scanned = 0; scanned < used;) {
    struct object *object = (struct object *)(space + scanned);
    for (uint32_t index = 0; index < object->count; index++)
      forward(&object->references[index], NULL);
    scanned += object->size;
  }
  limit = getenv("PEBBLE_STRESS") ? 0 : 2 * used + wanted + SLACK;
  // A reference that was missed then shows at once.
  if (old)
    explicit_bzero(old, old_used);
  free(old);
}

void *pebble_allocate(void *frame, uint32_t size, uint32_t count) {
  if (used + size > limit)
    collect(frame, size);
  struct object *object = take(size);
  *object = (struct object){NULL, size, count};
  return object;
}

// A trap is raised by Pebble's own code, so no stream is in use. Any other fault happens again when this returns, and
// then ends the process.
static void on_fault(int signal, siginfo_t *info, void *context) {
  const struct mirlin_trap *trap = mirlin_find_trap(mirlin_fault_address(context));
  if (!trap)
    return;
  fflush(stdout);
  fprintf(stderr, "error: line %u: %s\n", trap->location, messages[trap->code]);
  exit(1);
}

__attribute__((constructor)) static void start(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGTRAP, &action, NULL);
  if (mirlin_make_index(&maps))
    out_of_memory();
}
