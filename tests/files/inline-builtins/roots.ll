; The call stays for a negative number, and where it is not to be taken for the C library's.
; alone
declare float @sqrtf(float)
declare double @sqrt(double)
define float @two(float %a, i1 %c) {
entry:
  %x = call float @sqrtf(float %a)
  %y = call float @sqrtf(float %x)
  br i1 %c, label %done, label %other
other:
  br label %done
done:
  %r = phi float [ %y, %entry ], [ %a, %other ]
  ret float %r
}
define double @own(double %a) {
  %r = call double @sqrt(double %a) nobuiltin
  ret double %r
}
