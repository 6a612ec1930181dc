; An unused call goes only if it is sure to return and writes nothing.
; alone
declare i32 @length(ptr) nounwind willreturn memory(read)
declare i32 @endless(ptr) nounwind memory(read)
declare i32 @writer(ptr) nounwind willreturn memory(read, argmem: readwrite)
define void @unused(ptr %p) { %a = call i32 @length(ptr %p)  %b = call i32 @endless(ptr %p)  %c = call i32 @writer(ptr %p)  ret void }
