; A chain of jumps becomes one block.
; alone
; check: f(5) = 7
define i32 @f(i32 %a) {
  br label %middle
middle:
  %b = add i32 %a, 1
  br label %end
end:
  %r = add i32 %b, 1
  ret i32 %r
}
