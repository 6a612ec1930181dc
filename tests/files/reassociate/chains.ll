; What is ready last is added last, and the sums lose their flags. A sum that is used twice stays.
; alone
; check: late(3, 4, 5) = 44
; check: shared(3, 4, 5) = 13
define i32 @late(i32 %a, i32 %b, i32 %c) {
  %square = mul i32 %a, %a
  %slow = mul i32 %square, %b
  %partial = add nsw i32 %slow, %c
  %sum = add nsw i32 %partial, %a
  ret i32 %sum
}
define i32 @shared(i32 %a, i32 %b, i32 %c) {
  %slow = mul i32 %a, %a
  %partial = add i32 %slow, %b
  %sum = add i32 %partial, %c
  %r = call i32 @llvm.smin.i32(i32 %sum, i32 %partial)
  ret i32 %r
}
