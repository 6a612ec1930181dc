; Fields of bits, long products and conditional comparisons.
; targets: aarch64
; sample
define i32 @take(i32 %a) { %x = lshr i32 %a, 7  %r = and i32 %x, 255  ret i32 %r }
define i64 @put(i64 %a) { %x = and i64 %a, 4095  %r = shl i64 %x, 57  ret i64 %r }
define i32 @clear(i32 %a, i32 %b, i32 %c) {
  %not_b = xor i32 %b, -1
  %x = and i32 %a, %not_b
  %not_c = xor i32 %c, -1
  %r = and i32 %not_c, %x
  ret i32 %r
}
define i64 @products(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %signed = mul i64 %x, %y
  %mixed = xor i64 %signed, 1
  %z = zext i32 %a to i64
  %unsigned = mul i64 %z, 24
  %r = add i64 %mixed, %unsigned
  ret i64 %r
}
define i64 @count(i64 %total, i32 %a) { %x = icmp eq i32 %a, 2  %y = zext i1 %x to i64  %r = add i64 %total, %y  ret i64 %r }
define i32 @chain(i32 %a, i32 %b, i64 %c) {
  %x = icmp ult i32 %a, %b
  %y = icmp sgt i64 %c, 5
  %z = icmp eq i32 %b, 100
  %both = and i1 %x, %y
  %either = or i1 %z, %both
  %r = select i1 %either, i32 %a, i32 %b
  ret i32 %r
}
