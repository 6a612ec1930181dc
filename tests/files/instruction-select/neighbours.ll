; Instructions that are joined to their neighbours, and some that must not be.
; targets: x86_64 aarch64
; sample
define i64 @move_field(i32 %a) { %x = lshr i32 %a, 7  %y = and i32 %x, 255  %z = zext i32 %y to i64  %r = shl i64 %z, 4  ret i64 %r }
define i32 @field_past_the_top(i32 %a) { %x = lshr i32 %a, 28  %y = and i32 %x, -2  %r = shl i32 %y, 5  ret i32 %r }
define i32 @one_constant(i32 %a, i32 %b) { %x = mul i32 %a, 1234567  %y = mul i32 %b, 1234567  %r = xor i32 %x, %y  ret i32 %r }
define i1 @two_bytes(ptr %p, ptr %q) { %a = load i8, ptr %p  %b = load i8, ptr %q  %r = icmp ult i8 %a, %b  ret i1 %r }
define float @small_float(float %a) { %r = fmul float %a, -0.625  ret float %r }
define void @pairs(ptr %p, ptr %q) {
  %p1 = getelementptr i64, ptr %p, i64 1
  %q1 = getelementptr i64, ptr %q, i64 -1
  %a = load i64, ptr %p1
  %b = load i64, ptr %p
  store i64 %a, ptr %q
  store i64 %b, ptr %q1
  ret void
}
define void @store_between(ptr %p, ptr %q) {
  %p1 = getelementptr i64, ptr %p, i64 1
  %q1 = getelementptr i64, ptr %q, i64 1
  %a = load i64, ptr %p
  store i64 %a, ptr %q
  %b = load i64, ptr %p1
  store i64 %b, ptr %q1
  ret void
}
define i32 @volatile(ptr %p) {
  %p1 = getelementptr i32, ptr %p, i64 1
  %a = load i32, ptr %p
  %b = load volatile i32, ptr %p1
  %r = sub i32 %a, %b
  ret i32 %r
}
define <4 x float> @by_lane(<4 x float> %a, <4 x float> %b) {
  %s = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 3, i32 3, i32 3, i32 3>
  %r = fmul <4 x float> %a, %s
  ret <4 x float> %r
}
define <2 x double> @lane_by(double %a, <2 x double> %b) {
  %v = insertelement <2 x double> poison, double %a, i32 0
  %s = shufflevector <2 x double> %v, <2 x double> poison, <2 x i32> zeroinitializer
  %r = fmul <2 x double> %s, %b
  ret <2 x double> %r
}
