; The small function is copied in and dropped, and the one that asks to stay apart does.
; level: -O3
; check: f(5) = 11
define internal i32 @double(i32 %a) {
  %r = add i32 %a, %a
  ret i32 %r
}
define internal i32 @apart(i32 %a) noinline {
  %r = add i32 %a, 1
  ret i32 %r
}
define i32 @f(i32 %a) {
  %b = call i32 @double(i32 %a)
  %r = call i32 @apart(i32 %b)
  ret i32 %r
}
