// only: x86_64, for which the sanitizers' libraries are installed
// levels: -O0 -O2
// flags: -fsanitize=address
// other: same
// Every file has asan.module_ctor in a comdat, so its .init_array entry must be in that comdat too.
int f(int *);
#ifndef OTHER
int main(void) {
  int x = 0;
  return f(&x);
}
#else
int f(int *p) { return *p; }
#endif
