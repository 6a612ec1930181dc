; The guard is stored on entry, and compared before the return.
declare void @fill(ptr)
define void @f() ssp {
  %buffer = alloca [16 x i8]
  call void @fill(ptr %buffer)
  ret void
}
