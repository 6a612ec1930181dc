; The prologue saves what the body uses, and describes that to the unwinder.
; check: f(5) = 30
define internal i32 @next(i32 %a) noinline {
  %r = add i32 %a, 1
  ret i32 %r
}
define i32 @f(i32 %a) {
  %b = call i32 @next(i32 %a)
  %r = mul i32 %a, %b
  ret i32 %r
}
