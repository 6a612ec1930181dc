; A record in a loop may name a value whose block has gone.
; level: -O3
; alone
; check: sum(4) = 6
define i32 @sum(i32 %n) !dbg !3 {
entry:
  br label %head
never:
  %gone = mul i32 %n, %n
  unreachable
head:
  %i = phi i32 [0, %entry], [%next, %head]
  %total = phi i32 [0, %entry], [%more, %head]
    #dbg_value(i32 %gone, !4, !DIExpression(), !5)
  %more = add i32 %total, %i
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %head, label %done
done:
  ret i32 %more
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sum.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sum", file: !1, line: 1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "gone", scope: !3, file: !1, line: 2)
!5 = !DILocation(line: 2, scope: !3)
