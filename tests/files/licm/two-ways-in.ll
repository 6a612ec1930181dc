; A loop that is entered from two blocks gets a preheader, and what is hoisted goes there.
; level: -O3
; alone
; check: f(0, 3) = 90
; check: f(1, 3) = 73
define i32 @f(i32 %a, i32 %b) {
entry:
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %loop, label %other
other:
  %twice = add i32 %a, %a
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%twice, %other], [%next, %loop]
  %total = phi i32 [0, %entry], [1, %other], [%more, %loop]
  %square = mul i32 %b, %b
  %more = add i32 %total, %square
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
