; Constant expressions that have vectors in them.
@table = global [3 x i32] [i32 4, i32 5, i32 6]

define i32 @main() {
  %address = extractelement <2 x ptr> getelementptr inbounds (i32, ptr @table, <2 x i32> <i32 0, i32 2>), i32 1
  %six = load i32, ptr %address
  %ones = extractelement <2 x i32> bitcast (<8 x i8> splat (i8 1) to <2 x i32>), i32 0
  %first = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> <i1 0, i1 0, i1 1, i1 1>, i1 false)
  %sum = add i32 %six, %ones
  %total = add i32 %sum, %first
  %wrong = icmp ne i32 %total, 16843017
  %code = zext i1 %wrong to i32
  ret i32 %code
}
