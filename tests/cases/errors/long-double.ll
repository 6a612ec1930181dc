; error: 3:3: the type x86_fp80 is not supported yet
define void @f(ptr %p) {
  %x = load x86_fp80, ptr %p
  ret void
}
