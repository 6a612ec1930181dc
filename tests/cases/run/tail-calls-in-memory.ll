; Guaranteed tail calls that swap two byval arguments and return results in memory.
; not by llc: it overwrites one byval argument before it has read it, and makes no tail calls on MIPS.
; not interpreted: it keeps a frame for every call.
; not on Windows: musttail with an argument that goes by reference is refused.
%big = type [9 x i32]
%many = type [12 x i64]

define internal %many @swap(i32 %n, ptr byval(%big) align 4 %a, ptr byval(%big) align 4 %b) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %again
again:
  %m = sub i32 %n, 1
  %r = musttail call %many @swap(i32 %m, ptr byval(%big) align 4 %b, ptr byval(%big) align 4 %a)
  ret %many %r
end:
  %last = getelementptr i32, ptr %b, i32 8
  %x = load i32, ptr %a
  %y = load i32, ptr %last
  %sum = sub i32 %x, %y
  %wide = sext i32 %sum to i64
  %result = insertvalue %many zeroinitializer, i64 %wide, 11
  ret %many %result
}

define i32 @main() {
  %a = alloca %big
  %b = alloca %big
  store %big [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9], ptr %a
  store %big [i32 10, i32 20, i32 30, i32 40, i32 50, i32 60, i32 70, i32 80, i32 90], ptr %b
  %many = call %many @swap(i32 1000001, ptr byval(%big) align 4 %a, ptr byval(%big) align 4 %b)
  %difference = extractvalue %many %many, 11
  %wrong = icmp ne i64 %difference, 1
  %status = zext i1 %wrong to i32
  ret i32 %status
}
