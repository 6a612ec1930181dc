; Inline assembly may change the flags, so a comparison after it is made again.
; has: cmpl
; has: negl
; has: cmpl
define i32 @f(i32 %a, i32 %b, i32 %x, i32 %y) {
  %first = icmp slt i32 %a, %b
  %chosen = select i1 %first, i32 %x, i32 %y
  %negated = call i32 asm sideeffect "negl $0", "=r,0,~{flags}"(i32 %chosen)
  %second = icmp slt i32 %a, %b
  %result = select i1 %second, i32 %negated, i32 %y
  ret i32 %result
}
