; A load goes to the bank of its use.
define float @f(ptr %p, float %a) {
  %b = load float, ptr %p
  %r = fadd float %a, %b
  ret float %r
}
