// other: clang
typedef unsigned char V __attribute__((vector_size(4)));
V twice(V *p);
#ifndef OTHER
V twice(V *p) { return *p + *p; }
#else
int main(void) {
  V a = {1, 2, 3, 4}, r = twice(&a);
  return !(r[0] == 2 && r[1] == 4 && r[2] == 6 && r[3] == 8);
}
#endif
