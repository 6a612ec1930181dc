; Arithmetic, logic and shifts, with registers and with immediates.
; targets: x86_64 aarch64 mipsel
; sample
define i32 @registers(i32 %a, i32 %b) {
  %v0 = add i32 %a, %b
  %v1 = sub i32 %v0, %b
  %v2 = and i32 %v1, %b
  %v3 = or i32 %v2, %b
  %v4 = xor i32 %v3, %b
  %r = mul i32 %v4, %b
  ret i32 %r
}
define i32 @immediates(i32 %a) {
  %v0 = add i32 %a, 5
  %v1 = xor i32 %v0, 15
  %v2 = add i32 %v1, -9
  %v3 = and i32 %v2, 4088
  %v4 = sub i32 %v3, 7
  %v5 = or i32 %v4, 48
  %v6 = sub i32 %v5, -3
  %v7 = mul i32 %v6, 100
  %r = mul i32 %v7, 9
  ret i32 %r
}
define i32 @negations(i32 %a) {
  %v0 = xor i32 %a, -1
  %r = sub i32 0, %v0
  ret i32 %r
}
define i32 @masks(i32 %a, i32 %b, i32 %c) {
  %t0 = and i32 %b, 255
  %v0 = add i32 %a, %t0
  %t1 = and i32 %c, 65535
  %v1 = xor i32 %v0, %t1
  %r = and i32 %v1, 16777215
  ret i32 %r
}
define i32 @sums_that_keep_inputs(i32 %a, i32 %b) {
  %v0 = add i32 %a, 5
  %t1 = add i32 %a, %b
  %v1 = xor i32 %v0, %t1
  %v2 = xor i32 %v1, %a
  %r = xor i32 %v2, %b
  ret i32 %r
}
define i32 @shifted_inputs(i32 %a, i32 %b, i32 %c) {
  %t0 = shl i32 %b, 1
  %v0 = add i32 %a, %t0
  %t1 = shl i32 %b, 2
  %v1 = sub i32 %v0, %t1
  %t2 = shl i32 %b, 3
  %v2 = and i32 %v1, %t2
  %t3 = shl i32 %b, 4
  %v3 = or i32 %v2, %t3
  %t4 = shl i32 %b, 5
  %v4 = xor i32 %v3, %t4
  %t5 = shl i32 %v4, 2
  %r = add i32 %t5, %c
  ret i32 %r
}
define i32 @products(i32 %a, i32 %b, i32 %c) {
  %t0 = mul i32 %b, %c
  %v0 = add i32 %a, %t0
  %t1 = mul i32 %b, %b
  %r = sub i32 %v0, %t1
  ret i32 %r
}
define i32 @divisions(i32 %a, i32 %b, i32 %c) {
  %v0 = sdiv i32 %a, %b
  %v1 = udiv i32 %v0, %c
  %t2 = srem i32 %b, %a
  %v2 = add i32 %v1, %t2
  %t3 = urem i32 %c, %a
  %r = add i32 %v2, %t3
  ret i32 %r
}
define i32 @high_products(i32 %a) {
  %v0 = udiv i32 %a, 10
  %r = sdiv i32 %v0, 7
  ret i32 %r
}
define i32 @shifts(i32 %a, i32 %b) {
  %v0 = shl i32 %a, 7
  %v1 = ashr i32 %v0, 2
  %v2 = lshr i32 %v1, 3
  %v3 = shl i32 %v2, %b
  %v4 = ashr i32 %v3, %b
  %r = lshr i32 %v4, %b
  ret i32 %r
}
define i32 @rotations(i32 %a, i32 %b, i32 %c) {
  %v0 = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 5)
  %v1 = call i32 @llvm.fshr.i32(i32 %v0, i32 %v0, i32 9)
  %v2 = call i32 @llvm.fshl.i32(i32 %v1, i32 %v1, i32 %b)
  %r = call i32 @llvm.fshr.i32(i32 %v2, i32 %v2, i32 %c)
  ret i32 %r
}
define i32 @bits(i32 %a) {
  %v0 = call i32 @llvm.bswap.i32(i32 %a)
  %v1 = call i32 @llvm.ctlz.i32(i32 %v0, i1 true)
  %r = call i32 @llvm.cttz.i32(i32 %v1, i1 true)
  ret i32 %r
}
define i32 @narrow(i32 %a) {
  %t0 = trunc i32 %a to i8
  %r = sext i8 %t0 to i32
  ret i32 %r
}
define i32 @choices(i32 %a, i32 %b, i32 %c) {
  %t0 = icmp slt i32 %a, %b
  %v0 = select i1 %t0, i32 %a, i32 %c
  %t1 = icmp ult i32 %v0, %c
  %r = zext i1 %t1 to i32
  ret i32 %r
}
declare i32 @llvm.bswap.i32(i32)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)
