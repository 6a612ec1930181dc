; The entry, a label and the return of setjmp are marked.
; targets: x86_64 aarch64
define ptr @marked(ptr %buffer, ptr %next) "branch-target-enforcement" {
  call i32 @setjmp(ptr %buffer)
  indirectbr ptr %next, [label %there]
there:
  ret ptr blockaddress(@marked, %there)
}
define void @onward(ptr %next) {
  tail call void %next(ptr %next)
  ret void
}
declare i32 @setjmp(ptr) returns_twice
