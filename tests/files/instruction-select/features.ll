; The rules that need a feature.
; targets: x86_64
; features: +popcnt,+lzcnt,+bmi,+bmi2,+avx2,+fma
; sample
define i8 @count_i8(i8 %a, i8 %b) {
  %r = call i8 @llvm.ctpop(i8 %a)
  ret i8 %r
}
define i64 @counts(i64 %a, i64 %b) {
  %p = call i64 @llvm.ctpop(i64 %a)
  %l = call i64 @llvm.ctlz(i64 %a, i1 false)
  %t = call i64 @llvm.cttz(i64 %b, i1 false)
  %s = add i64 %p, %l
  %r = mul i64 %s, %t
  ret i64 %r
}
define i32 @clear_lowest(i32 %a, i32 %b) {
  %m = add i32 %a, -1
  %x = and i32 %m, %a
  %n = add i32 %b, -1
  %y = and i32 %b, %n
  %r = sub i32 %x, %y
  ret i32 %r
}
define i64 @and_not(i64 %a, i64 %b) {
  %m = xor i64 %a, -1
  %x = and i64 %m, %b
  %s = mul i64 %a, %b
  %n = xor i64 %b, -1
  %y = and i64 %s, %n
  %r = sub i64 %x, %y
  ret i64 %r
}
define i32 @shifts(i32 %a, i32 %b) {
  %n = and i32 %b, 31
  %x = shl i32 %a, %n
  %y = lshr i32 %x, %n
  %z = ashr i32 %a, %n
  %r = sub i32 %y, %z
  ret i32 %r
}
define i64 @rotates(i64 %a, i64 %b) {
  %x = call i64 @llvm.fshl(i64 %a, i64 %a, i64 7)
  %y = call i64 @llvm.fshr(i64 %a, i64 %a, i64 9)
  %r = sub i64 %x, %y
  ret i64 %r
}
define double @floats(double %a, double %b) {
  %x = call double @llvm.floor(double %a)
  %r = call double @llvm.fma(double %x, double %b, double %a)
  ret double %r
}
define <4 x float> @float_lanes(<4 x float> %a, <4 x float> %b) {
  %x = call <4 x float> @llvm.floor(<4 x float> %a)
  %r = call <4 x float> @llvm.fma(<4 x float> %x, <4 x float> %b, <4 x float> %a)
  ret <4 x float> %r
}
define <4 x i32> @lanes(<4 x i32> %a, <4 x i32> %b) {
  %m = mul <4 x i32> %a, %b
  %x = call <4 x i32> @llvm.abs(<4 x i32> %m, i1 false)
  %s = call <4 x i32> @llvm.smin(<4 x i32> %x, <4 x i32> %a)
  %t = call <4 x i32> @llvm.smax(<4 x i32> %s, <4 x i32> %b)
  %u = call <4 x i32> @llvm.umin(<4 x i32> %t, <4 x i32> %a)
  %r = call <4 x i32> @llvm.umax(<4 x i32> %u, <4 x i32> %b)
  ret <4 x i32> %r
}
define <4 x i32> @lane_shifts(<4 x i32> %a, <4 x i32> %b) {
  %x = shl <4 x i32> %a, %b
  %y = lshr <4 x i32> %x, %b
  %r = ashr <4 x i32> %y, %b
  ret <4 x i32> %r
}
define <8 x i16> @shuffles(<8 x i16> %a, <8 x i16> %b) {
  %x = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10>
  %r = shufflevector <8 x i16> %x, <8 x i16> %b, <8 x i32> <i32 9, i32 0, i32 3, i32 15, i32 2, i32 2, i32 8, i32 7>
  ret <8 x i16> %r
}
define <4 x i32> @intrinsics(<8 x i16> %a, i32 %n) {
  %x = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %a, <8 x i16> %a)
  %y = call <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> %x, i32 3)
  %r = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %y, i32 %n)
  ret <4 x i32> %r
}
