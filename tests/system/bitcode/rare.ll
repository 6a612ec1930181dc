; Modules that have what compilers seldom write, with a line of dashes between them. Some are refused.
%pair = type { i32, %inner }
%inner = type <{ i8, [2 x i16] }>
%opaque = type opaque
$group = comdat any
$apart = comdat nodeduplicate
@0 = private unnamed_addr constant [4 x i8] c"a\00\22\5C"
@1 = internal global ptr @0
@"1st" = global %pair { i32 -1, %inner <{ i8 -128, [2 x i16] [i16 -2, i16 3] }> }, section "own", align 64
@"odd name\C3\A9" = hidden global i1 true, comdat($group)
@apart = weak_odr protected global i64 -9223372036854775808, comdat
@wide = global { i128, i128, i65, i256 } { i128 -1, i128 18446744073709551616, i65 -18446744073709551616, i256 7 }
@floats = global { half, bfloat, float, float, double, x86_fp80, fp128 } { half 1.5, bfloat 2.0, float 0x7FF4000000000000,
  float 0x36A0000000000000, double -0.0, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL123456789ABCDEF04000921FB54442D1 }
@lanes = global { <2 x float>, <4 x i8>, <8 x i1>, <2 x ptr>, [2 x half] } { <2 x float> <float 1.0, float -2.0>,
  <4 x i8> splat (i8 -3), <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 undef, i1 0, i1 1>, <2 x ptr> <ptr @wide, ptr null>,
  [2 x half] [half 1.0, half 2.0] }
@elsewhere = external global %opaque
@maybe = extern_weak hidden global i8
@common = common global i32 0
@set = externally_initialized global i32 5, no_sanitize_address
@placed = global i32 1 "data-section"="placed"
@models = thread_local(initialexec) global i32 0
@local = internal thread_local(localexec) global i32 1
@dynamic = thread_local(localdynamic) global i32 2
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @2 to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@ranged = global ptr getelementptr inbounds inrange(-4, 4) (%pair, ptr @"1st", i32 0, i32 1)
@plain = global ptr no_cfi @2
@alias = weak alias i8, getelementptr (i8, ptr @wide, i64 16)
@named = alias void (), ptr @2
define internal void @2() unnamed_addr section "code" align 32 !func_sanitize !{i32 -1056584962, i32 7} { ret void }
----
@table = global [2 x ptr] [ptr blockaddress(@jumps, %5), ptr blockaddress(@jumps, %3)]
define ptr @other() { ret ptr blockaddress(@jumps, %3) }
define i32 @jumps(ptr %0) {
  br label %2
2:
  indirectbr ptr %0, [label %3, label %5, label %6]
3:
  %4 = ptrtoint ptr blockaddress(@jumps, %6) to i32
  ret i32 %4
5:
  ret i32 1
6:
  ret i32 2
}
----
define i64 @atomics(ptr %p, i64 %v, float %f) {
  %a = load atomic volatile i64, ptr %p syncscope("singlethread") acquire, align 8
  store atomic i64 %a, ptr %p release, align 8
  store volatile i64 %a, ptr %p, align 1
  fence syncscope("singlethread") seq_cst
  fence acq_rel
  %b = atomicrmw volatile nand ptr %p, i64 %v monotonic, align 8
  %c = atomicrmw uinc_wrap ptr %p, i64 %b seq_cst
  %d = atomicrmw usub_cond ptr %p, i64 %c seq_cst
  %e = atomicrmw usub_sat ptr %p, i64 %d seq_cst
  %g = atomicrmw fmaximum ptr %p, float %f acquire
  %h = atomicrmw fmin ptr %p, float %g acquire
  %pair = cmpxchg weak volatile ptr %p, i64 %e, i64 3 release acquire, align 8
  %old = extractvalue { i64, i1 } %pair, 0
  ret i64 %old
}
----
%s = type { i8, [3 x { i16, double }] }
declare signext i8 @narrow(i8 zeroext, ptr byval(%s) align 16, ...)
declare void @result(ptr sret(%s), i16 inreg)
declare ptr @allocate(i32, i32) allocsize(0, 1)
declare i32 @twice(ptr) returns_twice
define fastcc <2 x i64> @values(<4 x i32> %v, ptr %p, i8 %n, double %d) "frame-pointer"="all" {
  %one = alloca %s, i32 2, align 64
  %many = alloca i8, i8 %n
  br label %define
use:
  %sum = add nsw i8 %late, 1
  %first = call signext i8 (i8, ptr, ...) @narrow(i8 zeroext %sum, ptr byval(%s) align 16 %one, double %late.float, i64 1)
  %again = call signext i8 (i8, ptr, ...) @narrow(i8 zeroext %first, ptr byval(%s) align 16 %many, double 1.0, i64 2)
  %third = call signext i8 (i8, ptr, ...) @narrow(i8 zeroext %again, ptr byval(%s) align 16 %p, i32 1)
  notail call void @result(ptr sret(%s) %p, i16 inreg 3)
  %heap = tail call ptr @allocate(i32 4, i32 5)
  %each = getelementptr %s, ptr %heap, <2 x i32> <i32 1, i32 2>, i32 1, i8 %third
  %bits = ptrtoint <2 x ptr> %each to <2 x i64>
  %mixed = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 3, i32 poison>
  %put = insertelement <2 x i32> %mixed, i32 7, i8 %n
  %less = icmp slt <2 x i32> %put, splat (i32 5)
  %chosen = select <2 x i1> %less, <2 x i64> %bits, <2 x i64> zeroinitializer
  %frozen = freeze <2 x i64> %chosen
  ret <2 x i64> %frozen
define:
  %whole = load %s, ptr %p
  %changed = insertvalue %s %whole, double %d, 1, 2, 1
  store %s %changed, ptr %one
  %late = extractvalue %s %changed, 0
  %negative = fneg fast double %d
  %late.float = frem nnan double %negative, 3.0
  %extra = va_arg ptr %p, i32
  %exact = sdiv exact i32 %extra, 12
  %odd = getelementptr i32, ptr %p, i1 true
  %jumped = call i32 @twice(ptr %odd)
  %wide = zext i32 %exact to i128
  switch i128 %wide, label %use [ i128 -1, label %never ], !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
never:
  unreachable
}
define tailcc void @forward(ptr %f, i32 %a) {
  musttail call tailcc void %f(ptr %f, i32 %a)
  ret void
}
define void @all(ptr %f, ...) {
  musttail call void (ptr, ...) %f(ptr %f, ...)
  ret void
}
----
declare i32 @personality(...)
declare i32 @throws()
@type = external constant ptr
define i32 @catches() personality ptr @personality {
  %a = invoke i32 @throws() to label %done unwind label %pad
done:
  ret i32 %a
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @type catch ptr null filter [1 x ptr] [ptr @type] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}
----
define i64 @metadata(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "nonnull"(ptr %p) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %sp = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  ret i64 %sp
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
----
module asm ".globl answer"
module asm "answer: ret"
----
define i32 @assembly(i32 %a) {
  %b = call i32 asm sideeffect alignstack inteldialect "mov $0, $1", "=r,r,~{flags}"(i32 %a), !srcloc !{i64 7}
  ret i32 %b
}
----
define i32 @leaves(i32 %a) {
  %b = callbr i32 asm "jmp ${2:l}", "=r,0,!i"(i32 %a) to label %next [label %away]
next:
  ret i32 %b
away:
  ret i32 0
}
----
@chosen = weak hidden ifunc void (), ptr @resolver
define internal ptr @resolver() { ret ptr null }
----
define bfloat @brain(bfloat %a) {
  %b = fadd bfloat %a, 1.0
  ret bfloat %b
}
----
define double @strict(double %a) strictfp {
  %b = call double @llvm.experimental.constrained.fadd.f64(double %a, double %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %b
}
----
define preserve_mostcc void @most() { ret void }
----
define preserve_nonecc void @none() { ret void }
----
define win64cc void @windows(i32 %a) { ret void }
----
define cc77 void @numbered() { ret void }
----
define cc1000 void @unheard() { ret void }
----
define void @bundled(ptr %f) {
  call void %f()
  call void %f() [ "deopt"(i32 1) ]
  ret void
}
----
define void @sections(ptr %p) {
  store i32 0, ptr %p, !pcsections !{!"name"}
  ret void
}
----
define void @checked() !kcfi_type !{i32 7} { ret void }
----
@segment = addrspace(256) global i32 0
----
%far = type { ptr addrspace(256) }
define void @holds() {
  %a = alloca %far, i32 2
  ret void
}
----
define void @scalable(ptr %p) {
  %v = load <vscale x 4 x i32>, ptr %p
  ret void
}
----
define void @collected() gc "shadow-stack" { ret void }
----
define void @prefixed() prefix i32 1 { ret void }
----
define void @begun() prologue i8 1 { ret void }
----
@far = global i32 0, code_model "large"
----
@parted = global i32 0, partition "part"
----
@tagged = global i32 0, sanitize_memtag
----
$largest = comdat largest
@largest = global i32 0, comdat
----
define void @swift() {
  %error = alloca swifterror ptr
  ret void
}
----
declare void @throws()
declare i32 @__CxxFrameHandler3(...)
define void @funclet() personality ptr @__CxxFrameHandler3 {
  invoke void @throws() to label %done unwind label %pad
done:
  ret void
pad:
  %token = cleanuppad within none []
  cleanupret from %token unwind to caller
}
----
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
----
!llvm.linker.options = !{!0}
!0 = !{!"-lm"}
----
declare void @mcount()
define i32 @counted(i32 %a) "instrument-function-entry-inlined"="mcount" { ret i32 %a }
----
define void @repeats(ptr %f) {
  call win64cc void %f(i32 1)
  call win64cc void %f(i32 2)
  call preserve_mostcc void %f(i32 3)
  call preserve_mostcc void %f(i32 4)
  ret void
}
