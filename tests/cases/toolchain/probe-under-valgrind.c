// only: x86_64, since valgrind runs only the host's code
// check: gcc $OBJ -o a && valgrind -q --error-exitcode=1 ./a
// Nothing below the red zone may be touched before the stack pointer has moved.
__attribute__((noinline)) int f(int n) {
  volatile char bytes[n];
  bytes[0] = 1;
  return bytes[0];
}
int main(int count, char **arguments) { return f(count * 200000) != 1; }
