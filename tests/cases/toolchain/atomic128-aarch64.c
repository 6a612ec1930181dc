// only: aarch64, where clang promises that these take no lock
// levels: -O2
// Two processes add to one counter. The front end has promised that this is lock-free, so a library's lock will not do.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
enum { ROUNDS = 3000000 };
int main(void) {
  __int128 *counter = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int child = fork();
  for (int i = 0; i < ROUNDS; i++)
    __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
  if (!child)
    _exit(0);
  wait(0);
  return *counter != 2 * ROUNDS;
}
