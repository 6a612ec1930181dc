/* Looks up the traps and the stack maps of the executable or shared library that this is compiled into.
   docs/runtimes.md describes them. On Linux, define _GNU_SOURCE before the first #include. */

#ifndef MIRLIN_H
#define MIRLIN_H

#include <stdint.h>
#include <stdlib.h>
#if defined(__APPLE__)
#include <sys/ucontext.h>
#elif !defined(_WIN32)
#include <ucontext.h>
#endif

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

/* The bounds of the two tables. */
#if defined(_WIN32)
/* The linker sorts these sections around the table's own. */
#ifdef __GNUC__
#define MIRLIN_BOUND(name, elf, mach_o, coff) __attribute__((section(coff), used)) static const int32_t name[1] = {0}
#else
#define MIRLIN_BOUND(name, elf, mach_o, coff) \
  __pragma(section(coff, read)) __declspec(allocate(coff)) static const int32_t name[1] = {0}
#endif
#elif defined(__MACH__)
#define MIRLIN_BOUND(name, elf, mach_o, coff) extern const int32_t name[] __asm__(mach_o)
#else
/* The linker defines these if any object has the section. */
#define MIRLIN_BOUND(name, elf, mach_o, coff) extern const int32_t name[] __asm__(elf) __attribute__((weak))
#endif

MIRLIN_BOUND(mirlin_traps_start, "__start_mirlin_traps", "section$start$__TEXT$__mirlin_traps", ".mtraps$a");
MIRLIN_BOUND(mirlin_traps_end, "__stop_mirlin_traps", "section$end$__TEXT$__mirlin_traps", ".mtraps$z");
MIRLIN_BOUND(mirlin_maps_start, "__start_mirlin_stack_maps", "section$start$__TEXT$__mirlin_maps", ".mmaps$a");
MIRLIN_BOUND(mirlin_maps_end, "__stop_mirlin_stack_maps", "section$end$__TEXT$__mirlin_maps", ".mmaps$z");

/* The first record from `word` on, or NULL. On Windows there may be zeros between records. */
static inline const int32_t *mirlin_next_record(const int32_t *word, const int32_t *end) {
  /* This hides from the compiler that the two belong to different arrays. */
  const int32_t *volatile bounds[2] = {word, end};
  for (word = bounds[0], end = bounds[1]; word != end; word++)
    if (*word)
      return word;
  return NULL;
}

static inline uintptr_t mirlin_place(const void *record) {
  return (uintptr_t)record + (uintptr_t)(intptr_t)*(const int32_t *)record;
}

/* The address of the instruction that faulted, from the third argument of an SA_SIGINFO handler, or on Windows from the
   exception's CONTEXT. */
static inline uintptr_t mirlin_fault_address(const void *context) {
#if defined(_WIN32)
  return *(const uintptr_t *)((const char *)context + 0xf8); /* Rip */
#elif defined(__APPLE__) && defined(__x86_64__)
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext->__ss.__rip;
#elif defined(__APPLE__)
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext->__ss.__pc;
#elif defined(__x86_64__)
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
  return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.pc;
#endif
}

/* The trap of the instruction at `address`, or NULL. A signal handler may call this. */
static inline const struct mirlin_trap *mirlin_find_trap(uintptr_t address) {
  for (const int32_t *word = mirlin_traps_start; (word = mirlin_next_record(word, mirlin_traps_end)); word += 4)
    if (address - mirlin_place(word) < ((const struct mirlin_trap *)word)->size)
      return (const struct mirlin_trap *)word;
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
  const int32_t *word = mirlin_maps_start, *end = mirlin_maps_end;
  /* A record has two words at least. */
  size_t most = ((uintptr_t)end - (uintptr_t)word) / 8;
  index->count = 0;
  index->maps = (const struct mirlin_stack_map **)calloc(most + 1, sizeof *index->maps);
  if (!index->maps)
    return -1;
  for (; (word = mirlin_next_record(word, end)); word += 2 + word[1])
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
