; Calls that are marked `tail`. Those in functions named `not_` must not become jumps.

@flag = external global i32

declare i32 @callee(i32)
declare i64 @wide_callee()
declare i8 @narrow_callee()
declare {i64, i64} @pair_callee()
declare void @struct_callee(ptr sret([8 x i64]))
declare i32 @long_callee(i64, i64, i64, i64, i64, i64, i64, i64, i64)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i32 @through_phi(i1 %c, i32 %n) {
entry:
  br i1 %c, label %call, label %exit
call:
  %r = tail call i32 @callee(i32 %n)
  br label %exit
exit:
  %v = phi i32 [0, %entry], [%r, %call]
  ret i32 %v
}

define void @through_shared_return(i1 %c, i32 %n) {
entry:
  br i1 %c, label %call, label %exit
call:
  %r = tail call i32 @callee(i32 %n)
  br label %exit
exit:
  ret void
}

define i32 @past_marker(i32 %n) {
  %local = alloca i32
  call void @llvm.lifetime.start.p0(ptr %local)
  store volatile i32 %n, ptr %local
  %r = tail call i32 @callee(i32 %n)
  call void @llvm.lifetime.end.p0(ptr %local)
  ret i32 %r
}

define i32 @undefined(i32 %n) {
  %r = tail call i32 @callee(i32 %n)
  ret i32 undef
}

define i32 @truncated() {
  %r = tail call i64 @wide_callee()
  %v = trunc i64 %r to i32
  ret i32 %v
}

define i32 @truncated_later(i1 %c) {
entry:
  br i1 %c, label %call, label %exit
call:
  %r = tail call i64 @wide_callee()
  br label %exit
exit:
  %wide = phi i64 [0, %entry], [%r, %call]
  %v = trunc i64 %wide to i32
  ret i32 %v
}

define ptr @as_pointer() {
  %r = tail call i64 @wide_callee()
  %v = inttoptr i64 %r to ptr
  ret ptr %v
}

define void @into_struct(ptr sret([8 x i64]) %place) {
  tail call void @struct_callee(ptr sret([8 x i64]) %place)
  ret void
}

define i32 @on_stack(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i) {
  %r = tail call i32 @long_callee(i64 %b, i64 %a, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i)
  ret i32 %r
}

define i32 @not_with_more_stack(i64 %a) {
  %r = tail call i32 @long_callee(i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 %a, i64 %a)
  ret i32 %r
}

define signext i8 @not_extended() {
  %r = tail call i8 @narrow_callee()
  ret i8 %r
}

define i64 @not_the_second() {
  %r = tail call {i64, i64} @pair_callee()
  %v = extractvalue {i64, i64} %r, 1
  ret i64 %v
}

define i32 @not_another_value(i1 %c, i32 %n) {
entry:
  br i1 %c, label %call, label %exit
call:
  %r = tail call i32 @callee(i32 %n)
  br label %exit
exit:
  %v = phi i32 [0, %entry], [%n, %call]
  ret i32 %v
}

define i32 @not_before_a_store(i32 %n) {
entry:
  %r = tail call i32 @callee(i32 %n)
  br label %exit
exit:
  store i32 1, ptr @flag
  ret i32 %r
}
