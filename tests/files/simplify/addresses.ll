; Each function is named for the rule that rewrites it.
; alone
; targets: x86_64 aarch64
define ptr @offset_offset(ptr %p) { %q = getelementptr i8, ptr %p, i64 8  %r = getelementptr i8, ptr %q, i64 4  ret ptr %r }
define ptr @constant_last(ptr %p, i32 %a) { %x = add nsw i32 %a, 1  %y = sext i32 %x to i64  %r = getelementptr i32, ptr %p, i64 %y  ret ptr %r }
define i64 @ptrtoint_back(i64 %a) { %p = inttoptr i64 %a to ptr  %r = ptrtoint ptr %p to i64  ret i64 %r }
define ptr @inttoptr_back(ptr %p) { %x = ptrtoint ptr %p to i64  %r = inttoptr i64 %x to ptr  ret ptr %r }
