; A guaranteed tail call hands variadic arguments on.
; not by llc on MIPS: it makes no tail calls there.
; not interpreted: it keeps a frame for every call.
@format = constant [32 x i8] c"%d %.1f %d %d %d %d %d %d %d %d\00"
@expected = constant [22 x i8] c"1 2.5 3 4 5 6 7 8 9 0\00"

declare i32 @sprintf(ptr, ptr, ...)
declare i32 @strcmp(ptr, ptr)

define internal i32 @thunk(ptr %buffer, ptr %unused, ...) {
  %ignored = call i32 @strcmp(ptr @format, ptr @expected)
  %r = musttail call i32 (ptr, ptr, ...) @sprintf(ptr %buffer, ptr @format, ...)
  ret i32 %r
}

define i32 @main() {
  %buffer = alloca [40 x i8]
  %length = call i32 (ptr, ptr, ...) @thunk(ptr %buffer, ptr null, i32 1, double 2.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 0)
  %order = call i32 @strcmp(ptr %buffer, ptr @expected)
  ret i32 %order
}
