; A branch around one cheap operation becomes a select.
; alone
; check: f(-5) = 5
; check: f(5) = 5
define i32 @f(i32 %a) {
entry:
  %c = icmp slt i32 %a, 0
  br i1 %c, label %negate, label %done
negate:
  %b = sub i32 0, %a
  br label %done
done:
  %r = phi i32 [%b, %negate], [%a, %entry]
  ret i32 %r
}
