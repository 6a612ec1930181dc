; No register keeps a float across a call. While one still has it, a later block takes it from there and not from the stack.
; targets: x86_64
declare double @other(double, double)

define double @f(double %a, double %b, i1 %c) {
entry:
  %t1 = fmul double %b, %b
  %t2 = fsub double %a, %t1
  br i1 %c, label %left, label %right
left:
  %t3 = call double @other(double %b, double %t2)
  %t4 = fmul double %b, %a
  ret double %t4
right:
  %t5 = call double @other(double %b, double %b)
  ret double %t5
}
