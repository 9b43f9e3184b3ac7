// gdb: break enums::Shape::area
// gdb: break enums::stop
// gdb: continue
// gdb: backtrace 2
// shows: enums::Shape::area (self=
// gdb: print *self
// gdb: continue
// gdb: up
// gdb: print shapes[0]
// shows: = enums::Shape::Circle(2)
// gdb: print shapes[2]
// shows: = enums::Shape::Empty
// gdb: print some
// gdb: print none
// shows: = core::option::Option<&u8>::None
// gdb: print failed
// gdb: print level
// gdb: print pair
// gdb: print text
// gdb: print wide
// gdb: print area
// gdb: print enums::COUNT
// gdb: ptype enums::Shape

#![no_std]
#![no_main]
#![allow(dead_code, unused_variables)]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

enum Shape {
    Circle(u32),
    Rectangle { width: u32, height: u32 },
    Empty,
}

#[repr(i8)]
enum Level {
    Low = -1,
    High = 1,
}

static mut COUNT: u32 = 3;

impl Shape {
    fn area(&self) -> u32 {
        match self {
            Shape::Circle(radius) => 3 * radius * radius,
            Shape::Rectangle { width, height } => width * height,
            Shape::Empty => 0,
        }
    }
}

fn stop() {}

#[no_mangle]
extern "C" fn main() -> i32 {
    let shapes = [Shape::Circle(2), Shape::Rectangle { width: 3, height: 4 }, Shape::Empty];
    let some = Some('x');
    let none: Option<&u8> = None;
    let failed: Result<u64, Level> = Err(Level::Low);
    let level = Level::Low;
    let pair = (1u8, -2.5f64);
    let text = "floe";
    let wide = -7i64;
    let area = 1;
    let area = area + shapes[1].area();
    unsafe { COUNT += 1 };
    stop();
    0
}
