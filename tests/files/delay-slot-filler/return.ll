; On MIPS, the last instruction goes in the slot of the return.
; check: f(5, 2) = 3
define i32 @f(i32 %a, i32 %b) {
  %r = sub i32 %a, %b
  ret i32 %r
}
