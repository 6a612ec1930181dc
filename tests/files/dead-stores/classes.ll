; Each first store stays: memory that changes its type is read in between, and a call may never return.
; alone
declare void @unknown()
define i32 @retyped(ptr %p, ptr %q) { store i32 1, ptr %p, !tbaa !3  %r = load i32, ptr %q, !tbaa !3  store float 1.0, ptr %p, !tbaa !5  ret i32 %r }
define void @restricted(ptr noalias %p) { store i32 1, ptr %p  call void @unknown()  store i32 2, ptr %p  ret void }
!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!4, !4, i64 0}
