// A frame whose address is taken is still there during a call in tail position.
// not interpreted: there are no machine frames.
// not by llc: it makes the call a jump on x86-64 and AArch64.
__attribute__((noinline)) int is_above(char *address) {
  char own;
  __asm__("" ::"r"(&own));
  return address > &own;
}

__attribute__((noinline)) int keeps_frame(void) { return is_above(__builtin_frame_address(0)); }

int main(void) { return !keeps_frame(); }
