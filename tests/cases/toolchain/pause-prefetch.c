// only: x86_64, whose builtin this is
// check: objdump -d $OBJ | grep -q pause && objdump -d $OBJ | grep -q prefetch
void f(char *p) {
  __builtin_ia32_pause();
  __builtin_prefetch(p);
}
