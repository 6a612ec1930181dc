; Each way into the join knows where the branch there will go.
; alone
; check: f(0) = 20
; check: f(1) = 10
define i32 @f(i32 %a) {
entry:
  %c = icmp ne i32 %a, 0
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %flag = phi i1 [true, %set], [false, %entry]
  br i1 %flag, label %yes, label %no
yes:
  ret i32 10
no:
  ret i32 20
}
