// Runs a Mach-O executable on Linux, bound to this process's C and C++ libraries: loader PROGRAM [ARGUMENT...]
// It maps the segments, applies chained fixups, and gives libgcc the program's unwind information. It is not dyld.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SEGMENT = 0x19, MAIN = 0x80000028, CHAINED_FIXUPS = 0x80000034 };
enum { TERMINATORS = 0xa, THREAD_DATA = 0x11, THREAD_ZEROS = 0x12, INITIALIZER_OFFSETS = 0x16 };

struct segment {
  uint32_t command, command_size;
  char name[16];
  uint64_t address, size, offset, stored;
  uint32_t most_protection, protection, sections, flags;
};

struct section {
  char name[16], segment[16];
  uint64_t address, size;
  uint32_t offset, align, relocations, relocation_count, flags, reserved[3];
};

static const uint64_t PREFERRED_BASE = 1ull << 32, SPAN = 1ull << 31;
static char *base;
static struct section thread_data, initializers, terminators, unwind_info, eh_frame;

static void fail(const char *what, const char *name) {
  fprintf(stderr, "loader: %s%s\n", what, name);
  _Exit(120);
}

static void *start_of(const struct section *section) { return base + (section->address - PREFERRED_BASE); }

// Thread-local data. The function in a descriptor changes no register but its result.
__attribute__((used, aligned(4096))) static __thread char block[1 << 18];
void find_thread_local(void);
#ifdef __x86_64__
__asm__("find_thread_local: mov %fs:0, %rax; add $block@tpoff, %rax; add 16(%rdi), %rax; ret");
#else
__asm__("find_thread_local: mrs x16, tpidr_el0; add x16, x16, :tprel_hi12:block, lsl 12; add x16, x16, :tprel_lo12_nc:block\n"
        "ldr x0, [x0, 16]; add x0, x0, x16; ret");
#endif

static void fill_block(void) { memcpy(block, start_of(&thread_data), thread_data.size); }

struct work {
  void *(*function)(void *), *argument;
};

static void *start_thread(void *work) {
  fill_block();
  return ((struct work *)work)->function(((struct work *)work)->argument);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
  struct work *work = malloc(sizeof *work);
  *work = (struct work){function, argument};
  return pthread_create(thread, attributes, start_thread, work);
}

// Unwinding. A compact word becomes an entry of DWARF when libgcc asks for it.
struct found {
  uint32_t start, end, word, table;
};

static struct found look_up(uint32_t offset) {
  const char *info = start_of(&unwind_info);
  const uint32_t *header = (const uint32_t *)info, *common = (const uint32_t *)(info + header[1]);
  const uint32_t(*index)[3] = (const void *)(info + header[5]);
  struct found found = {0};
  for (uint32_t page = 0; page + 1 < header[6] && index[page][0] <= offset; page++) {
    const char *start = info + index[page][1];
    const uint16_t *counts = (const uint16_t *)(start + 4);
    const uint32_t *entries = (const uint32_t *)(start + counts[0]), *own = (const uint32_t *)(start + counts[2]);
    int is_compressed = *(const uint32_t *)start == 3;
    for (uint32_t entry = 0; entry < counts[1]; entry++) {
      uint32_t at = is_compressed ? index[page][0] + (entries[entry] & 0xffffff) : entries[2 * entry];
      uint32_t choice = entries[entry] >> 24;
      if (at <= offset)
        found = (struct found){at, offset + 1, !is_compressed ? entries[2 * entry + 1] : choice < header[2] ? common[choice] : own[choice - header[2]]};
    }
    for (const uint32_t *pair = (const uint32_t *)(info + index[page][2]); pair < (const uint32_t *)(info + index[page + 1][2]); pair += 2)
      if (pair[0] == found.start && found.word >> 30 & 1)
        found.table = pair[1];
  }
  return found;
}

static uint8_t *put(uint8_t *out, const void *bytes, size_t size) { return (uint8_t *)memcpy(out, bytes, size) + size; }

static uint8_t *set_frame(uint8_t *out, uint8_t reg, uint32_t depth) {
  return put(out, (uint8_t[]){0x0c, reg, depth | 0x80, depth >> 7 | 0x80, depth >> 14}, 5);
}

static uint8_t *save(uint8_t *out, uint8_t reg, uint8_t words_down) { return put(out, (uint8_t[]){0x05, reg, words_down}, 3); }

#ifdef __x86_64__
enum { RETURN_ADDRESS = 16, DWARF = 4 };

static uint8_t *describe(uint8_t *out, uint32_t word) {
  static const uint8_t NUMBERS[] = {0, 3, 12, 13, 14, 15};
  uint32_t mode = word >> 24 & 15, words = word >> 16 & 0xff;
  out = save(out, RETURN_ADDRESS, 1);
  if (mode == 2 && (word & 0xffff) == 0)
    return set_frame(out, 7, 8 * words);
  if (mode != 1)
    fail("a kind of frame is not known", "");
  out = save(set_frame(out, 6, 16), 6, 2);
  for (int slot = 0; slot < 5; slot++)
    if (word >> 3 * slot & 7)
      out = save(out, NUMBERS[word >> 3 * slot & 7], 2 + words - slot);
  return out;
}
#else
enum { RETURN_ADDRESS = 30, DWARF = 3 };

static uint8_t *describe(uint8_t *out, uint32_t word) {
  if ((word >> 24 & 15) != 4)
    fail("a function that calls has no frame record", "");
  out = save(save(set_frame(out, 29, 16), 30, 1), 29, 2);
  for (int bit = 0, words = 3; bit < 12; bit++)
    for (int half = 0; half < 2 && word >> bit & 1; half++)
      out = save(out, (bit < 8 ? 19 + 2 * bit : 72 + 2 * (bit - 8)) + half, words++);
  return out;
}
#endif

const void *_Unwind_Find_FDE(char *pc, void **bases) {
  if (!base || (uint64_t)(pc - base) >= SPAN)
    return ((const void *(*)(char *, void **))dlsym(RTLD_NEXT, "_Unwind_Find_FDE"))(pc, bases);
  struct found found = unwind_info.size ? look_up(pc - base) : (struct found){0};
  if (!found.word)
    return NULL;
  bases[2] = base + found.start;
  if ((found.word >> 24 & 15) == DWARF)
    return (char *)start_of(&eh_frame) + (found.word & 0xffffff);

  const uint32_t *header = start_of(&unwind_info), personality = found.word >> 28 & 3;
  uint64_t function = personality ? *(uint64_t *)(base + header[header[3] / 4 + personality - 1]) : 0;
  uint8_t *common = calloc(1, 256), *entry = common + 32;
  *(uint32_t *)common = 28;
  put(put(common + 8, (uint8_t[]){1, 'z', 'P', 'L', 0, 1, 0x78, RETURN_ADDRESS, 10, 0}, 10), &function, 8);
  ((uint32_t *)entry)[0] = 200;
  ((uint32_t *)entry)[1] = 36;
  uint64_t range[] = {(uint64_t)base + found.start, found.end - found.start}, table = found.table ? (uint64_t)base + found.table : 0;
  describe(put(put(put(entry + 8, range, 16), "\x08", 1), &table, 8), found.word);
  return entry;
}

// The program's own runtime reaches the functions that it replaces by names that begin with `host_`.
static char *import(const char *name, int is_weak) {
  if (!strcmp(name, "__tlv_bootstrap"))
    return (char *)find_thread_local;
  if (!strcmp(name, "_pthread_create"))
    return (char *)create_thread;
  char *found = dlsym(RTLD_DEFAULT, name + (strncmp(name, "_host_", 6) ? 1 : 6));
  if (!found && !is_weak)
    fail("nothing defines ", name);
  return found;
}

// A weak definition is looked up by its name too.
static char *exported(const char *file, const char *name) {
  const uint32_t *command = (const uint32_t *)(file + 32);
  while (command[0] != 2)
    command += command[1] / 4;
  for (const uint32_t *symbol = (const uint32_t *)(file + command[2]), *end = symbol + 4 * command[3]; symbol < end; symbol += 4)
    if ((symbol[1] & 0xff) == 0xf && !strcmp(file + command[4] + symbol[0], name))
      return base + (*(const uint64_t *)(symbol + 2) - PREFERRED_BASE);
  return NULL;
}

static char *bind(const char *file, const uint32_t *header, uint32_t ordinal) {
  static const int WORDS[] = {0, 1, 2, 4};
  const uint32_t *entry = header + header[2] / 4 + ordinal * WORDS[header[5]];
  int is_wide = header[5] == 3;
  const char *name = (const char *)header + header[3] + (is_wide ? entry[1] : entry[0] >> 9);
  char *own = exported(file, name);
  return (own ? own : import(name, entry[0] >> (is_wide ? 16 : 8) & 1)) + (is_wide ? *(const int64_t *)(entry + 2) : header[5] == 2 ? (int32_t)entry[1] : 0);
}

static void fix_up(const char *file, const uint32_t *header) {
  const uint32_t *starts = header + header[1] / 4;
  for (uint32_t segment = 0; segment < starts[0]; segment++) {
    const uint16_t *pages = (const uint16_t *)((const char *)starts + starts[1 + segment]);
    for (uint32_t page = 0; starts[1 + segment] && page < pages[10]; page++) {
      char *at = base + *(const uint64_t *)(pages + 4) + page * pages[2] + pages[11 + page];
      for (uint64_t next = pages[11 + page] != 0xffff; next; at += 4 * next) {
        uint64_t word;
        memcpy(&word, at, 8);
        next = word >> 51 & 0xfff;
        char *value = word >> 63 ? bind(file, header, word & 0xffffff) + (word >> 24 & 0xff)
                                 : base + (word & 0xfffffffff) - (pages[3] == 2 ? PREFERRED_BASE : 0) + ((word >> 36 & 0xff) << 56);
        memcpy(at, &value, 8);
      }
    }
  }
}

static void terminate(void) {
  for (size_t count = terminators.size / 8; count; count--)
    ((void (**)(void))start_of(&terminators))[count - 1]();
}

static void note(const struct section *section) {
  uint32_t type = section->flags & 0xff;
  if ((type == THREAD_DATA || type == THREAD_ZEROS) && section->size > sizeof block / 2)
    fail("there is too much thread-local data", "");
  struct section *known = type == THREAD_DATA                        ? &thread_data
                          : type == INITIALIZER_OFFSETS              ? &initializers
                          : type == TERMINATORS                      ? &terminators
                          : !strcmp(section->name, "__unwind_info") ? &unwind_info
                          : !strcmp(section->name, "__eh_frame")    ? &eh_frame
                                                                     : NULL;
  if (known)
    *known = *section;
}

int main(int count, char **arguments) {
  FILE *stream = fopen(arguments[1], "rb");
  if (!stream || fseek(stream, 0, SEEK_END))
    fail("cannot read ", arguments[1]);
  const char *file = mmap(NULL, ftell(stream), PROT_READ, MAP_PRIVATE, fileno(stream), 0);
  char *room = mmap(NULL, 2 * SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  base = (char *)((uintptr_t)room + SPAN & -SPAN);
  uint64_t entry = 0;
  for (int pass = 0; pass < 2; pass++) {
    const uint32_t *command = (const uint32_t *)(file + 32);
    for (uint32_t left = ((const uint32_t *)file)[4]; left; left--, command += command[1] / 4) {
      const struct segment *segment = (const struct segment *)command;
      char *start = command[0] == SEGMENT && segment->address ? base + (segment->address - PREFERRED_BASE) : NULL;
      if (start && pass == 1) {
        mprotect(start, segment->size, segment->protection);
      } else if (start) {
        mprotect(start, segment->size, PROT_READ | PROT_WRITE);
        memcpy(start, file + segment->offset, segment->stored);
        for (uint32_t index = 0; index < segment->sections; index++)
          note((const struct section *)(segment + 1) + index);
      } else if (command[0] == MAIN) {
        entry = *(const uint64_t *)(command + 2);
      } else if (command[0] == CHAINED_FIXUPS && pass == 0) {
        fix_up(file, (const uint32_t *)(file + command[2]));
      }
    }
  }
  fill_block();
  atexit(terminate);
  for (size_t index = 0; index < initializers.size / 4; index++)
    ((void (*)(void))(base + ((uint32_t *)start_of(&initializers))[index]))();
  return ((int (*)(int, char **))(base + entry))(count - 1, arguments + 1);
}
