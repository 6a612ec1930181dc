; error: 5:19: the function attribute 'sspstrong' is not supported yet
define void @f() #0 {
  ret void
}
attributes #0 = { sspstrong }
