; The load before the loop is made where the source has none, so it claims no alias class.
; level: -O3
; targets: x86_64
define void @cell(ptr %total, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %total, !tbaa !2
  %new = add i32 %old, %i
  store i32 %new, ptr %total, !tbaa !2
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!3, !3, i64 0}
!3 = !{!"int", !1, i64 0}
