; error: 2:18: debug information (compile without -g) is not supported yet
define void @f() !dbg !0 {
  ret void
}
