; The block that only goes round stands before the loop, so that each turn takes one branch.
; targets: x86_64 aarch64
; check: fibonacci(10) = 55
define i32 @fibonacci(i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 0, %entry ], [ %b, %latch ]
  %b = phi i32 [ 1, %entry ], [ %sum, %latch ]
  %i = phi i32 [ %n, %entry ], [ %less, %latch ]
  %is_done = icmp eq i32 %i, 0
  br i1 %is_done, label %done, label %latch
latch:
  %sum = add i32 %a, %b
  %less = sub i32 %i, 1
  br label %loop
done:
  ret i32 %a
}
