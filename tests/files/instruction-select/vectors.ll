; Vectors that fill a register.
; targets: x86_64 aarch64
define <8 x i16> @integers(<8 x i16> %a, <8 x i16> %b) {
  %v0 = add <8 x i16> %a, %b
  %v1 = sub <8 x i16> %v0, %b
  %v2 = and <8 x i16> %v1, %b
  %v3 = or <8 x i16> %v2, %b
  %v4 = xor <8 x i16> %v3, %b
  %r = mul <8 x i16> %v4, %b
  ret <8 x i16> %r
}
define <4 x i32> @wide_lanes(<4 x i32> %a, <4 x i32> %b) {
  %v0 = mul <4 x i32> %a, %b
  %r = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %v0, i1 false)
  ret <4 x i32> %r
}
define <8 x i16> @bounds(<8 x i16> %a, <8 x i16> %b) {
  %v0 = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %a, <8 x i16> %b)
  %v1 = call <8 x i16> @llvm.smax.v8i16(<8 x i16> %v0, <8 x i16> %b)
  %v2 = call <8 x i16> @llvm.sadd.sat.v8i16(<8 x i16> %v1, <8 x i16> %b)
  %v3 = call <8 x i16> @llvm.uadd.sat.v8i16(<8 x i16> %v2, <8 x i16> %b)
  %v4 = call <8 x i16> @llvm.ssub.sat.v8i16(<8 x i16> %v3, <8 x i16> %b)
  %r = call <8 x i16> @llvm.usub.sat.v8i16(<8 x i16> %v4, <8 x i16> %b)
  ret <8 x i16> %r
}
define <16 x i8> @unsigned_bounds(<16 x i8> %a, <16 x i8> %b) {
  %v0 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %a, <16 x i8> %b)
  %r = call <16 x i8> @llvm.umax.v16i8(<16 x i8> %v0, <16 x i8> %b)
  ret <16 x i8> %r
}
define <4 x float> @floats(<4 x float> %a, <4 x float> %b) {
  %v0 = fadd <4 x float> %a, %b
  %v1 = fsub <4 x float> %v0, %b
  %v2 = fmul <4 x float> %v1, %b
  %v3 = fdiv <4 x float> %v2, %b
  %v4 = call <4 x float> @llvm.sqrt.v4f32(<4 x float> %v3)
  %v5 = fneg <4 x float> %v4
  %r = call <4 x float> @llvm.fabs.v4f32(<4 x float> %v5)
  ret <4 x float> %r
}
define <4 x float> @conversions(<4 x float> %a) {
  %t0 = fptosi <4 x float> %a to <4 x i32>
  %r = sitofp <4 x i32> %t0 to <4 x float>
  ret <4 x float> %r
}
define <4 x i32> @fixed_shifts(<4 x i32> %a) {
  %v0 = shl <4 x i32> %a, splat (i32 3)
  %v1 = lshr <4 x i32> %v0, splat (i32 3)
  %r = ashr <4 x i32> %v1, splat (i32 3)
  ret <4 x i32> %r
}
define <4 x i32> @shifts(<4 x i32> %a, i32 %n) { %x = insertelement <4 x i32> poison, i32 %n, i32 0  %b = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> zeroinitializer  %y = shl <4 x i32> %a, %b  %z = lshr <4 x i32> %y, %b  %r = ashr <4 x i32> %z, %b  ret <4 x i32> %r }
define <4 x i32> @choices(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %t0 = icmp slt <4 x i32> %a, %b
  %r = select <4 x i1> %t0, <4 x i32> %a, <4 x i32> %c
  ret <4 x i32> %r
}
define <4 x float> @float_choices(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %t0 = fcmp olt <4 x float> %a, %b
  %r = select <4 x i1> %t0, <4 x float> %a, <4 x float> %c
  ret <4 x float> %r
}
define <4 x i32> @lanes(<4 x i32> %a, <4 x i32> %b) {
  %t0 = extractelement <4 x i32> %a, i32 2
  %v0 = insertelement <4 x i32> %b, i32 %t0, i32 1
  %r = shufflevector <4 x i32> %v0, <4 x i32> %a, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  ret <4 x i32> %r
}
define <2 x i64> @built(i64 %a, i64 %b) { %x = insertelement <2 x i64> poison, i64 %a, i32 0  %r = insertelement <2 x i64> %x, i64 %b, i32 1  ret <2 x i64> %r }
declare <16 x i8> @llvm.umax.v16i8(<16 x i8>, <16 x i8>)
declare <16 x i8> @llvm.umin.v16i8(<16 x i8>, <16 x i8>)
declare <4 x float> @llvm.fabs.v4f32(<4 x float>)
declare <4 x float> @llvm.sqrt.v4f32(<4 x float>)
declare <4 x i32> @llvm.abs.v4i32(<4 x i32>, i1)
declare <8 x i16> @llvm.sadd.sat.v8i16(<8 x i16>, <8 x i16>)
declare <8 x i16> @llvm.smax.v8i16(<8 x i16>, <8 x i16>)
declare <8 x i16> @llvm.smin.v8i16(<8 x i16>, <8 x i16>)
declare <8 x i16> @llvm.ssub.sat.v8i16(<8 x i16>, <8 x i16>)
declare <8 x i16> @llvm.uadd.sat.v8i16(<8 x i16>, <8 x i16>)
declare <8 x i16> @llvm.usub.sat.v8i16(<8 x i16>, <8 x i16>)
