; llvmlite and most hand-written front ends still print typed pointers, and llc reads each as `ptr`.
%"pair" = type { i32, i8* }
@"text" = internal constant [3 x i8] c"hi\00"

declare i32 @"strlen"(i8* %".1")

define i32 @"main"(i32 %"count", i8** %"arguments")
{
entry:
  %"slot" = alloca %"pair"
  %"field" = getelementptr %"pair", %"pair"* %"slot", i32 0, i32 1
  store i8* bitcast ([3 x i8]* @"text" to i8*), i8** %"field"
  %"loaded" = load i8*, i8** %"field"
  %"callee" = bitcast i32 (i8*)* @"strlen" to i32 (i8*)*
  %"length" = call i32 %"callee"(i8* %"loaded")
  %"wrong" = icmp ne i32 %"length", 2
  %"status" = zext i1 %"wrong" to i32
  ret i32 %"status"
}
