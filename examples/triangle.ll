; Prints the first triangular numbers. Run it with: mirlin run examples/triangle.ll

@format = private constant [12 x i8] c"T(%d) = %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %loop

loop:
  %n = phi i32 [ 1, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %sum = add i32 %before, %n
  call i32 (ptr, ...) @printf(ptr @format, i32 %n, i32 %sum)
  %next = add i32 %n, 1
  %more = icmp sle i32 %next, 4
  br i1 %more, label %loop, label %done

done:
  ret i32 0
}
