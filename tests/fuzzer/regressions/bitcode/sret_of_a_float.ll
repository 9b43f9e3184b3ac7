; Only a pointer can be sret or byval.
define void @f(double sret(i8) %d) { ret void }
