; On x86-64, the subtraction has already set the flags that the comparison would.
; check: f(5, 5) = 9
; check: f(5, 2) = 3
define i32 @f(i32 %a, i32 %b) {
  %d = sub i32 %a, %b
  %c = icmp eq i32 %d, 0
  br i1 %c, label %zero, label %other
zero:
  ret i32 9
other:
  ret i32 %d
}
