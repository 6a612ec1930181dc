; What needs 64-bit registers.
; targets: x86_64 aarch64
; sample
define i64 @widened(i64 %a, i32 %b, i32 %c) {
  %t0 = sext i32 %b to i64
  %v0 = add i64 %a, %t0
  %t1 = zext i32 %c to i64
  %r = sub i64 %v0, %t1
  ret i64 %r
}
define i64 @low_half(i64 %a) {
  %r = and i64 %a, 4294967295
  ret i64 %r
}
define i64 @high_products(i64 %a) {
  %v0 = udiv i64 %a, 10
  %r = sdiv i64 %v0, 7
  ret i64 %r
}
define i32 @truncated(i64 %a) {
  %r = trunc i64 %a to i32
  ret i32 %r
}
