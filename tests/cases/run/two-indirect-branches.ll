; Two indirect branches share their targets, and each edge carries other values.

@targets = internal constant [3 x ptr] [ptr blockaddress(@main, %left), ptr blockaddress(@main, %right), ptr blockaddress(@main, %done)]
@path = internal constant [7 x i8] c"\00\01\01\00\00\01\02"

define i32 @main() {
entry:
  br label %left

left:
  %at.l = phi i64 [ 0, %entry ], [ %next.l, %left ], [ %next.r, %right ]
  %sum.l = phi i32 [ 1, %entry ], [ %new.l, %left ], [ %new.r, %right ]
  %new.l = mul i32 %sum.l, 3
  %next.l = add i64 %at.l, 1
  %to.l = call ptr @target(i64 %next.l)
  indirectbr ptr %to.l, [label %left, label %right, label %done]

right:
  %at.r = phi i64 [ %next.l, %left ], [ %next.r, %right ]
  %sum.r = phi i32 [ %new.l, %left ], [ %new.r, %right ]
  %new.r = add i32 %sum.r, 5
  %next.r = add i64 %at.r, 1
  %to.r = call ptr @target(i64 %next.r)
  indirectbr ptr %to.r, [label %left, label %right, label %done]

done:
  %sum = phi i32 [ 0, %left ], [ %new.r, %right ]
  %status = sub i32 %sum, 122
  ret i32 %status
}

define internal ptr @target(i64 %at) {
  %step = getelementptr i8, ptr @path, i64 %at
  %byte = load i8, ptr %step
  %index = zext i8 %byte to i32
  %entry = getelementptr ptr, ptr @targets, i32 %index
  %address = load ptr, ptr %entry
  ret ptr %address
}
