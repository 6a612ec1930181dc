// An empty assembly statement whose output is a named register reads that register.
int main(void) {
  int local;
#if __x86_64__
  register char *sp asm("rsp");
#elif __mips__
  register char *sp asm("$29");
#else
  register char *sp asm("sp");
#endif
  asm volatile("" : "=r"(sp));
  long distance = (char *)&local - sp;
  return distance < -128 || distance >= 4096;
}
