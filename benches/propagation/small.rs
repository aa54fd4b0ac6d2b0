//! Small programs that lose different amounts of their input, for `benches/propagation.py`.

pub fn linear(x: i64, y: i64) -> i64 {
    let a = x * 3 + 7;
    let b = y - a;
    b * 2 + x
}

pub fn remainder(x: i64, y: i64) -> i64 {
    let sum = x * 5 + y;
    let shifted = sum - 11;
    shifted % 8
}

pub fn sign(x: i64, y: i64) -> i64 {
    let difference = x * 2 - y;
    if difference < 0 { -1 } else { i64::from(difference > 0) }
}

pub fn clamp(x: i64, y: i64) -> i64 {
    let scaled = x / 3 + y;
    if scaled > 400 {
        return 400;
    }
    if scaled < -400 {
        return -400;
    }
    scaled
}

pub fn bucket(x: i64, y: i64) -> i64 {
    let distance = x * x + y * y;
    distance / 50_000
}

pub fn larger(x: i64, y: i64) -> i64 {
    let a = x + 100;
    let b = y * 2;
    if a > b { a } else { b }
}

pub fn digits(x: i64, y: i64) -> i64 {
    let mut rest = (x * y).abs();
    let mut sum = 0;
    while rest > 0 {
        sum = sum + rest % 10;
        rest /= 10;
    }
    sum
}

pub fn mixed(x: i64, y: i64) -> i64 {
    let z = x - y / 2;
    if z > 0 { z * 3 + y } else { z % 2 }
}
