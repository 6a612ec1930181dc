; In the tail convention, a `tail` call is a jump however its results reach the return.
; not by llc: it follows a call to another block only when it optimises.
; not interpreted: the interpreter reuses a frame only for a call that is returned at once.
; prints: 7 3000000 3000001 0

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
@left = internal global i32 3000000

declare i32 @printf(ptr, ...)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define internal tailcc i32 @through_chain(i32 %n) noinline {
entry:
  %local = alloca i32
  call void @llvm.lifetime.start.p0(ptr %local)
  store volatile i32 %n, ptr %local
  %m = sub i32 %n, 1
  %parity = and i32 %n, 1
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %exit, label %choose
choose:
  switch i32 %parity, label %odd [i32 0, label %even]
odd:
  %a = tail call tailcc i32 @through_chain(i32 %m)
  br label %join
even:
  %b = tail call tailcc i32 @with_many(i32 %m, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9)
  %unused = add i32 %b, 1
  br label %empty
empty:
  br label %join
join:
  %either = phi i32 [%a, %odd], [%b, %empty]
  br label %exit
exit:
  %result = phi i32 [7, %entry], [%either, %join]
  call void @llvm.lifetime.end.p0(ptr %local)
  ret i32 %result
}

define internal tailcc i32 @with_many(i32 %n, i64, i64, i64, i64, i64, i64, i64, i64, i64) noinline {
entry:
  %result = tail call tailcc i32 @through_chain(i32 %n)
  br label %exit
exit:
  ret i32 %result
}

define internal tailcc {i32, i32} @pair(i32 %n, i32 %sum) noinline {
entry:
  %next = add i32 %sum, 1
  %half = insertvalue {i32, i32} poison, i32 %sum, 0
  %own = insertvalue {i32, i32} %half, i32 %next, 1
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %exit, label %again
again:
  %m = sub i32 %n, 1
  %inner = tail call tailcc {i32, i32} @pair(i32 %m, i32 %next)
  br label %exit
exit:
  %result = phi {i32, i32} [%own, %entry], [%inner, %again]
  ret {i32, i32} %result
}

define internal tailcc void @returns_nothing() noinline {
entry:
  %n = load i32, ptr @left
  %m = sub i32 %n, 1
  store i32 %m, ptr @left
  %is_done = icmp eq i32 %m, 0
  br i1 %is_done, label %exit, label %again
again:
  tail call tailcc void @returns_nothing()
  br label %exit
exit:
  ret void
}

; The results change places, so this must stay a call.
define internal tailcc {i32, i32} @swapped(i32 %n) noinline {
entry:
  %inner = tail call tailcc {i32, i32} @pair(i32 %n, i32 0)
  %first = extractvalue {i32, i32} %inner, 0
  %second = extractvalue {i32, i32} %inner, 1
  br label %exit
exit:
  %half = insertvalue {i32, i32} poison, i32 %second, 0
  %result = insertvalue {i32, i32} %half, i32 %first, 1
  ret {i32, i32} %result
}

define i32 @main() {
  %seven = call tailcc i32 @through_chain(i32 3000000)
  %both = call tailcc {i32, i32} @swapped(i32 3000000)
  %sum = extractvalue {i32, i32} %both, 1
  %next = extractvalue {i32, i32} %both, 0
  call tailcc void @returns_nothing()
  %left = load i32, ptr @left
  call i32 (ptr, ...) @printf(ptr @format, i32 %seven, i32 %sum, i32 %next, i32 %left)
  ret i32 0
}
