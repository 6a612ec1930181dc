; error: 4:3: the instruction 'invoke' is not supported yet
declare void @g()
define void @f() personality ptr @g {
  invoke void @g() to label %ok unwind label %ok
ok:
  ret void
}
