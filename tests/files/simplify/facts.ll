; What a front end has promised. The second load or call goes, but in the functions whose names begin with `not`.
; alone
declare i32 @square(i32) nounwind willreturn memory(none)
declare i32 @length(ptr) nounwind willreturn memory(argmem: read)
declare void @unknown(ptr)
define i32 @types(ptr %p, ptr %q) { %a = load i32, ptr %p, !tbaa !3  store float 1.0, ptr %q, !tbaa !5  %b = load i32, ptr %p, !tbaa !3  ret i32 %b }
define i32 @not_chars(ptr %p, ptr %q) { %a = load i32, ptr %p, !tbaa !3  store i8 1, ptr %q, !tbaa !6  %b = load i32, ptr %p, !tbaa !3  ret i32 %b }
define i32 @not_other_trees(ptr %p, ptr %q) { %a = load i32, ptr %p, !tbaa !3  store float 1.0, ptr %q, !tbaa !9  %b = load i32, ptr %p, !tbaa !3  ret i32 %b }
define i32 @not_one_place(ptr %p) { store i32 0, ptr %p, !tbaa !3  store i16 1, ptr %p, !tbaa !5  %b = load i32, ptr %p, !tbaa !3  ret i32 %b }
define i32 @restricted(ptr noalias %p, ptr %q) { %a = load i32, ptr %p  store i32 1, ptr %q  call void @unknown(ptr %q)  %b = load i32, ptr %p  ret i32 %b }
define i32 @not_handed_on(ptr noalias %p) { %a = load i32, ptr %p  call void @unknown(ptr %p)  %b = load i32, ptr %p  ret i32 %b }
define i32 @reading(ptr %p) { %a = load i32, ptr %p  %n = call i32 @length(ptr %p)  %b = load i32, ptr %p  ret i32 %b }
define i32 @pure(i32 %x) { %a = call i32 @square(i32 %x)  %b = call i32 @square(i32 %x)  ret i32 %b }
define i32 @not_read_only(ptr %p) { %a = call i32 @length(ptr %p)  store i8 0, ptr %p  %b = call i32 @length(ptr %p)  ret i32 %b }
define i1 @squares(float %a, float %b) { %x = fmul float %a, %a  %y = fmul float %b, %b  %z = fadd float %x, %y  %r = fcmp olt float %z, 0.0  ret i1 %r }
!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{!"another language"}
!8 = !{!"float", !7, i64 0}
!9 = !{!8, !8, i64 0}
