; The records give way to points, which say where the variable is.
; check: f(5) = 6
define i32 @f(i32 %a) !dbg !2 {
  #dbg_value(i32 %a, !3, !DIExpression(), !4)
  %r = add i32 %a, 1, !dbg !4
  #dbg_value(i32 %r, !3, !DIExpression(), !4)
  ret i32 %r, !dbg !4
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "x", scope: !2, type: !5)
!4 = !DILocation(line: 2, scope: !2)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
