; error: only x86-64 has arithmetic on x86_fp80
; flags: -mtriple=aarch64-linux-gnu
define x86_fp80 @f(x86_fp80 %x) {
  %y = fadd x86_fp80 %x, %x
  ret x86_fp80 %y
}
