; A short loop with a known count becomes straight code.
; level: -O3
; check: f(2) = 16
define i32 @f(i32 %a) {
entry:
  br label %body
body:
  %i = phi i32 [0, %entry], [%next, %body]
  %product = phi i32 [%a, %entry], [%more, %body]
  %more = mul i32 %product, %a
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %body, label %done
done:
  ret i32 %more
}
