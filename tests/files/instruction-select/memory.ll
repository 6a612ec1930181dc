; Loads, stores, atomics and what else has an effect.
; targets: x86_64 aarch64 mipsel
@own = thread_local global i32 0
define i32 @folded_loads(i32 %a, ptr %p, ptr %q) {
  %t0 = load i32, ptr %p
  %v0 = add i32 %a, %t0
  %t1 = load i32, ptr %q
  %v1 = sub i32 %v0, %t1
  %t2 = load i32, ptr %p
  %v2 = and i32 %v1, %t2
  %t3 = load i32, ptr %q
  %v3 = or i32 %v2, %t3
  %t4 = load i32, ptr %p
  %v4 = xor i32 %v3, %t4
  %t5 = load i32, ptr %q
  %r = mul i32 %v4, %t5
  ret i32 %r
}
define void @narrow_load(ptr %p) { %x = load i8, ptr %p  %y = sext i8 %x to i32  store i32 %y, ptr %p  ret void }
define ptr @address(ptr %p, i32 %a) { %r = getelementptr i32, ptr %p, i32 %a  ret ptr %r }
define i32 @exchange(ptr %p, i32 %a, i32 %b) { %x = cmpxchg ptr %p, i32 %a, i32 %b monotonic monotonic  %r = extractvalue { i32, i1 } %x, 0  ret i32 %r }
define void @fences() { fence seq_cst  fence acquire  fence syncscope("singlethread") seq_cst  ret void }
define void @hints(ptr %p) { call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)  call void @llvm.debugtrap()  call void @llvm.trap()  ret void }
define i32 @thread_local() { %r = load i32, ptr @own  ret i32 %r }
define ptr @thread_pointer() { %r = call ptr @llvm.thread.pointer.p0()  ret ptr %r }
define i32 @indirect_jump(ptr %p) { indirectbr ptr %p, [label %to]  to: ret i32 1 }
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare void @llvm.debugtrap()
declare void @llvm.trap()
declare ptr @llvm.thread.pointer.p0()
