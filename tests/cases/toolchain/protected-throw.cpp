// flags: -fstack-protector-strong
// links: -lstdc++
// The guard is checked before a throw, since the unwinder would follow the smashed frame.
#include <signal.h>
#include <unistd.h>
volatile int length, destroyed;
__attribute__((noinline)) void fill(volatile char *bytes) {
  for (int at = 0; at < length; at++)
    bytes[at] = 'A';
}
__attribute__((noinline)) int catches(int x) {
  char bytes[16];
  int state = 1;
  try {
    fill(bytes);
    if (x == 1)
      throw 1;
    state = 2;
    if (x == 2)
      throw 2;
  } catch (int) {
    if (length > 16)
      _exit(3);
    return state;
  }
  return 0;
}
int main() {
  length = 16;
  if (catches(0) != 0 || catches(1) != 1 || catches(2) != 2)
    return 2;
  signal(SIGABRT, [](int) { _exit(0); });
  length = 32;
  catches(2);
  return 1;
}
