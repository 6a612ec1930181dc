// Variables that have a home in memory, which is not always current.
//
// Two cases are left out, because clang's IR is untrue of them: a field of a struct passed in memory whose store is
// dead, and a bit-field that is never read, which instcombine drops from the value that a record names.

struct mixed {
  int32_t a;
  int16_t b;
  int8_t c;
  int64_t d;
  double e;
};

struct bits {
  uint32_t low : 3;
  int32_t middle : 11;
  uint32_t high : 18;
};

struct pair {
  int32_t x, y;
};

int32_t counter = 41;
struct mixed global = {1, -2, 3, -4, 5.5};
static int16_t file_local[3] = {-7, 8, 9};
const char *greeting = "hello";

OPAQUE void split(int32_t x) {
  struct mixed m = {x, x >> 2, -x, x * 99991LL, x / 4.0};
  stop(); // shows: m.a m.d m.e
  out = m.a + m.b + m.c + m.d;
  m.b = hide(-77);
  m.d = 5;
  stop(); // shows: m.d m.e
  out = m.b;
  real_out = m.e;
}

OPAQUE void partly_overwritten(int32_t x) {
  struct mixed m = {x, 2, 3, 4, 5};
  escape(&m);
  stop(); // shows: m
  m.a = x + 1;
  m.d = -x;
  out = x; // break, shows: m.b m.c m.e
  m.a = x + 2;
  stop(); // shows: m
  bump(&m.a);
  struct mixed copy = m;
  escape(&copy);
  stop(); // shows: m copy
  __builtin_memset(&m, 0, 8);
  stop(); // shows: m copy
  out = 0;
}

OPAQUE void deleted_stores(int32_t x) {
  int32_t local = 111;
  out = x; // break, shows: local
  local = x * 5;
  bump(&local);
  stop(); // shows: local
  local = 333;
  out = x; // break, shows: local
  local = 444;
  bump(&local);
  stop(); // shows: local
  local = 555;
  out = x; // break, shows: local
}

OPAQUE void merged_stores(int32_t x) {
  int32_t local = 0;
  escape(&local);
  if (x & 1) {
    local = hide(x + 10);
    out = 1;
  } else {
    real_out = 2;
    local = x + 20;
  }
  stop(); // shows: local
  out = 0;
}

OPAQUE void sunk_store(int32_t x, int32_t turns) {
  int32_t total = 7;
  for (int32_t i = 0; i < turns; i++) {
    total = total * 31 + x;
    out = total;
  }
  bump(&total);
  stop(); // shows: total
  out = 0;
}

// On MIPS the last store before a call is in its delay slot.
OPAQUE void stores_before_calls(int32_t x) {
  int32_t first = x;
  int32_t second = -x;
  escape(&first);
  escape(&second);
  first = x + 1;
  stop(); // shows: first second
  second = x + 2;
  first = x + 3;
  stop(); // shows: first second
  out = 0;
}

OPAQUE void fields_and_arrays(int32_t x, intptr_t count) {
  static int32_t visits = 90;
  struct bits in_register = {x, -x, x >> 2};
  struct bits in_memory = {5, -1000, 200000};
  int16_t grid[2][2] = {{x, -1}, {2, -x}};
  int32_t varying[count];
  for (int32_t i = 0; i < count; i++)
    varying[i] = x - i;
  escape(&in_memory);
  escape(grid);
  escape(varying);
  visits += x;
  grid[count & 1][1] = 99;
  in_memory.middle = x;
  stop(); // shows: in_memory grid varying visits
  escape(varying);
  out = in_register.low + in_register.middle + in_register.high + visits + count;
}

OPAQUE void by_value(struct pair small, struct mixed large) {
  stop(); // shows: small large.a large.d
  small.y += large.a;
  stop(); // shows: large.d
  out = small.x + small.y + large.c + large.d;
}

OPAQUE void memory(int32_t x) {
  split(x);
  partly_overwritten(x);
  deleted_stores(x);
  merged_stores(x);
  merged_stores(x + 1);
  sunk_store(x, 3);
  stores_before_calls(x);
  escape(file_local);
  counter++;
  file_local[1] = x;
  fields_and_arrays(x, 3);
  by_value((struct pair){x, -x}, global);
  out = 0;
}
