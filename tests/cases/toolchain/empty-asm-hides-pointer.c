// What comes out of an assembly statement is unknown to the optimiser, even when the statement is empty.
int a[4], b[4];
__attribute__((noinline)) int across(long distance) {
  int *p = a;
  __asm__("" : "+r"(p));
  b[0] = 1;
  *(int *)((char *)p + distance) = 2;
  return b[0];
}
int main(void) {
  volatile long distance = (long)b - (long)a;
  return across(distance) != 2;
}
