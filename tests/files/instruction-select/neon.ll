; The rules that only AArch64 has, for vectors and for LSE.
; targets: aarch64
; features: +lse
define i64 @exchange(ptr %p, i64 %a, i64 %b) {
  %pair = cmpxchg ptr %p, i64 %a, i64 %b seq_cst seq_cst
  %r = extractvalue { i64, i1 } %pair, 0
  ret i64 %r
}
define <16 x i8> @counts(<16 x i8> %a) {
  %l = call <16 x i8> @llvm.ctlz(<16 x i8> %a, i1 false)
  %r = call <16 x i8> @llvm.ctpop(<16 x i8> %l)
  ret <16 x i8> %r
}
define <4 x float> @floats(<4 x float> %a) {
  %b = call <4 x float> @llvm.ceil(<4 x float> %a)
  %c = call <4 x float> @llvm.floor(<4 x float> %a)
  %d = call <4 x float> @llvm.nearbyint(<4 x float> %a)
  %e = call <4 x float> @llvm.rint(<4 x float> %b)
  %f = call <4 x float> @llvm.round(<4 x float> %c)
  %g = call <4 x float> @llvm.roundeven(<4 x float> %d)
  %h = call <4 x float> @llvm.trunc(<4 x float> %a)
  %i = call <4 x float> @llvm.fma(<4 x float> %e, <4 x float> %f, <4 x float> %g)
  %j = call <4 x float> @llvm.minimum(<4 x float> %h, <4 x float> %i)
  %r = call <4 x float> @llvm.maximum(<4 x float> %j, <4 x float> %a)
  ret <4 x float> %r
}
define i32 @updates(ptr %p, i32 %a) {
  %b = atomicrmw add ptr %p, i32 %a seq_cst
  %c = atomicrmw and ptr %p, i32 %b seq_cst
  %d = atomicrmw or ptr %p, i32 %c seq_cst
  %e = atomicrmw xor ptr %p, i32 %d seq_cst
  %r = atomicrmw xchg ptr %p, i32 %e seq_cst
  ret i32 %r
}
