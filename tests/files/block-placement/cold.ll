; The unlikely block goes last.
; check: f(0) = 9
; check: f(4) = 5
define i32 @f(i32 %a) {
  %c = icmp eq i32 %a, 0
  br i1 %c, label %rare, label %usual, !prof !0
rare:
  ret i32 9
usual:
  %r = add i32 %a, 1
  ret i32 %r
}
!0 = !{!"branch_weights", i32 1, i32 2000}
