//! The tests of `benches/propagation.py`: 5,000 seeded inputs for each subject. They assert nothing, because the
//! outputs are compared with the original's.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};

const INPUTS: usize = 5_000;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut x = self.0;
        x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + (high - low) * (((x ^ (x >> 31)) >> 11) as f64 / (1u64 << 53) as f64)
    }
}

macro_rules! subjects {
    ($($module:ident::$name:ident($($type:ty: $low:literal..$high:literal),*);)*) => {$(
        #[test]
        fn $name() {
            set_hook(Box::new(|_| {}));
            let mut random = Random(env!("EXPERIMENT_SEED").parse().unwrap());
            for _ in 0..INPUTS {
                let call = || black_box($module::$name($(random.between($low as f64, $high as f64) as $type),*));
                let _ = catch_unwind(AssertUnwindSafe(call));
            }
        }
    )*};
}

use libm::small;

// As in the paper, each domain is taken from the function's first guards, so that most outputs are finite.
subjects! {
    libm::tgamma(f64: -170..170);
    libm::lgamma_r(f64: -10..12);
    libm::erf(f64: -2..2);
    libm::erfc(f64: -2..2);
    libm::j0(f64: -4..4);
    libm::y0(f64: 0..4);
    libm::j1(f64: -4..4);
    libm::y1(f64: 0..4);
    libm::jn(i32: 2..12, f64: 0..24);
    libm::yn(i32: 2..12, f64: 0..24);
    libm::expm1(f64: -45..45);
    libm::log1p(f64: -1..8);
    small::linear(i64: -1000..1000, i64: -1000..1000);
    small::remainder(i64: -1000..1000, i64: -1000..1000);
    small::sign(i64: -1000..1000, i64: -1000..1000);
    small::clamp(i64: -1000..1000, i64: -1000..1000);
    small::bucket(i64: -1000..1000, i64: -1000..1000);
    small::larger(i64: -1000..1000, i64: -1000..1000);
    small::digits(i64: -1000..1000, i64: -1000..1000);
    small::mixed(i64: -1000..1000, i64: -1000..1000);
}
