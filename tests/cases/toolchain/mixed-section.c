// A named section is one array, in the order of the source, though only some entries need relocating.
struct entry {
  const char *name;
  long number;
};
#define ENTRY __attribute__((used, section("entries"), aligned(sizeof(long)))) const struct entry
ENTRY first = {0, 1};
ENTRY second = {"second", 2};
ENTRY third = {0, 3};
extern const struct entry __start_entries[], __stop_entries[];
int main(void) {
  const struct entry *volatile start = __start_entries, *volatile stop = __stop_entries;
  return !(stop - start == 3 && start[0].number == 1 && start[1].name[0] == 's' && start[2].number == 3);
}
