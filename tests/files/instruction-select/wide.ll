; Vectors of 256 bits, and the other rules of x86-64-v3.
; targets: x86_64
; features: +avx2,+movbe
define <8 x i32> @widen(<8 x i16> %a, <8 x i16> %b, <8 x i32> %c) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = and <8 x i32> %x, %c
  %q = or <8 x i32> %p, %y
  %r = xor <8 x i32> %q, %c
  ret <8 x i32> %r
}
define <4 x i64> @halves(<4 x i64> %a, <2 x i64> %b) {
  %high = shufflevector <4 x i64> %a, <4 x i64> poison, <2 x i32> <i32 2, i32 3>
  %sum = add <2 x i64> %high, %b
  %r = shufflevector <2 x i64> %sum, <2 x i64> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i64> %r
}
define i32 @equal_bytes(<32 x i8> %a, <32 x i8> %b) {
  %same = icmp eq <32 x i8> %a, %b
  %r = bitcast <32 x i1> %same to i32
  ret i32 %r
}
define void @big_endian(ptr %p) {
  %stored = load i64, ptr %p
  %old = call i64 @llvm.bswap(i64 %stored)
  %new = add i64 %old, 1
  %swapped = call i64 @llvm.bswap(i64 %new)
  store i64 %swapped, ptr %p
  ret void
}
