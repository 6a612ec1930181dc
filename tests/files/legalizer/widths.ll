; An odd width is widened, a wide one is narrowed, and a division by a constant is a multiplication.
; check: f(100, 50) = -106
; check: third(100) = 33
define i32 @f(i32 %a, i32 %b) {
  %x = trunc i32 %a to i8
  %y = trunc i32 %b to i8
  %sum = add i8 %x, %y
  %r = sext i8 %sum to i32
  ret i32 %r
}
define i128 @wide(i128 %a, i128 %b) {
  %r = xor i128 %a, %b
  ret i128 %r
}
define i32 @third(i32 %a) {
  %r = udiv i32 %a, 3
  ret i32 %r
}
