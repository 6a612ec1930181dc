// The `.mir` files beside this one are what the release of format 1 wrote for it, at the pass in their names.
int printf(const char *, ...);

static _Thread_local int calls;
static _Atomic int cleaned;
const char *names[] = {"even", "odd"};

static void clean(int *step) { cleaned += *step; }

__attribute__((noinline)) static unsigned long long mix(int kind, unsigned long long x) {
  calls++;
  switch (kind) {
  case 0: return x * 0x9e3779b97f4a7c15;
  case 1: return x >> 7;
  case 2: return ~x;
  case 3: return x + 5;
  case 4: return x ^ x << 9;
  default: return 1;
  }
}

int main(int count, char **arguments) {
  unsigned long long x = count;
#pragma nounroll
  for (int kind = 0; kind < 5; kind++) {
    __attribute__((cleanup(clean))) int step = kind;
    x = mix(kind, x);
    printf("%s ", names[x & 1]);
  }
  printf("%llx %d %d %.2f\n", x, calls, cleaned, count * 1.1);
}
