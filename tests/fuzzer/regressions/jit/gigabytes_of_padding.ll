; The JIT would fill the gap between them.
define void @f() align 4294967296 { ret void }
define void @g() align 4294967296 { ret void }
