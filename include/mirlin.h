/* Looks up the traps and the stack maps of the executable or shared library that this is compiled into.
   docs/runtimes.md describes them. Define _GNU_SOURCE before the first #include. */

#ifndef MIRLIN_H
#define MIRLIN_H

#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

/* In both records, `place` is the distance from the record to an address in the code. */
struct mirlin_trap {
  int32_t place;
  uint32_t size, code, location;
};

struct mirlin_stack_map {
  int32_t place;
  uint32_t count;
  int32_t offsets[];
};

/* The linker defines these if any object has the section. */
extern const struct mirlin_trap __start_mirlin_traps[] __attribute__((weak));
extern const struct mirlin_trap __stop_mirlin_traps[] __attribute__((weak));
extern const int32_t __start_mirlin_stack_maps[] __attribute__((weak));
extern const int32_t __stop_mirlin_stack_maps[] __attribute__((weak));

static inline uintptr_t mirlin_place(const void *record) {
  return (uintptr_t)record + (uintptr_t)(intptr_t)*(const int32_t *)record;
}

/* The address of the instruction that raised a signal, from the third argument of an SA_SIGINFO handler. */
static inline uintptr_t mirlin_fault_address(const void *context) {
#ifdef __x86_64__
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.pc;
#endif
}

/* The trap of the instruction at `address`, or NULL. A signal handler may call this. */
static inline const struct mirlin_trap *mirlin_find_trap(uintptr_t address) {
  for (const struct mirlin_trap *trap = __start_mirlin_traps; trap != __stop_mirlin_traps; trap++)
    if (address - mirlin_place(trap) < trap->size)
      return trap;
  return NULL;
}

/* The stack maps in the order of their addresses. */
struct mirlin_index {
  const struct mirlin_stack_map **maps;
  size_t count;
};

static inline int mirlin_compare_maps(const void *a, const void *b) {
  uintptr_t first = mirlin_place(*(const struct mirlin_stack_map *const *)a);
  uintptr_t second = mirlin_place(*(const struct mirlin_stack_map *const *)b);
  return (first > second) - (first < second);
}

/* Fills `index`, whose `maps` are to be given to free(). Returns 0, or -1 if there is no memory. */
static inline int mirlin_make_index(struct mirlin_index *index) {
  const int32_t *word = __start_mirlin_stack_maps, *end = __stop_mirlin_stack_maps;
  /* A record has two words at least. */
  size_t most = ((uintptr_t)end - (uintptr_t)word) / 8;
  index->count = 0;
  index->maps = (const struct mirlin_stack_map **)calloc(most + 1, sizeof *index->maps);
  if (!index->maps)
    return -1;
  for (; word != end; word += 2 + word[1])
    index->maps[index->count++] = (const struct mirlin_stack_map *)word;
  qsort(index->maps, index->count, sizeof *index->maps, mirlin_compare_maps);
  return 0;
}

/* The map of the call that returns to `address`, or NULL. */
static inline const struct mirlin_stack_map *mirlin_find_stack_map(const struct mirlin_index *index,
                                                                   uintptr_t address) {
  for (size_t low = 0, high = index->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    uintptr_t place = mirlin_place(index->maps[middle]);
    if (place == address)
      return index->maps[middle];
    if (place < address)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

/* Gives `visit` the address of each live reference in the callers of `frame`, until one has no stack maps.
   `frame` is the frame pointer of a running function that has them. */
static inline void mirlin_visit_roots(const struct mirlin_index *index, void *frame,
                                      void (*visit)(void **root, void *data), void *data) {
  const struct mirlin_stack_map *map;
  while ((map = mirlin_find_stack_map(index, (uintptr_t)((void **)frame)[1]))) {
    frame = ((void **)frame)[0];
    for (uint32_t slot = 0; slot < map->count; slot++)
      visit((void **)((char *)frame + map->offsets[slot]), data);
  }
}

#endif
