; Long stretches of zeros are not stored, but they keep their places.
@data = global { i32, [100000 x i8], ptr, [300 x i8], i32, [5000 x i8] }
  { i32 7, [100000 x i8] zeroinitializer, ptr getelementptr (i8, ptr @data, i32 3), [300 x i8] zeroinitializer, i32 9, [5000 x i8] zeroinitializer }
%type = type { i32, [100000 x i8], ptr, [300 x i8], i32, [5000 x i8] }
define i32 @main() {
  %pointer = load volatile ptr, ptr getelementptr (%type, ptr @data, i32 0, i32 2)
  %first = getelementptr i8, ptr %pointer, i32 -3
  %seven = load i32, ptr %first
  %nine = load volatile i32, ptr getelementptr (%type, ptr @data, i32 0, i32 4)
  %sum = add i32 %seven, %nine
  %status = xor i32 %sum, 16
  ret i32 %status
}
