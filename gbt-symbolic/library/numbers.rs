#[derive(PartialEq)]
struct TryFromIntError;

impl AnyInteger {
    pub fn min_value() -> Self { Self::MIN }
    pub fn max_value() -> Self { Self::MAX }
    pub fn is_negative(self) -> bool { self < 0 }
    pub fn is_positive(self) -> bool { self > 0 }
    pub fn signum(self) -> Self { if self < 0 { -1 } else if self > 0 { 1 } else { 0 } }

    pub fn overflowing_add(self, other: Self) -> _ { intrinsic::overflowing_add(self, other) }
    pub fn overflowing_sub(self, other: Self) -> _ { intrinsic::overflowing_sub(self, other) }
    pub fn overflowing_mul(self, other: Self) -> _ { intrinsic::overflowing_mul(self, other) }
    pub fn overflowing_neg(self) -> _ { (0 as Self).overflowing_sub(self) }
    pub fn overflowing_abs(self) -> _ { if self < 0 { self.overflowing_neg() } else { (self, false) } }
    pub fn overflowing_div(self, other: Self) -> _ { if self.division_overflows(other) { (self, true) } else { (self / other, false) } }
    pub fn overflowing_rem(self, other: Self) -> _ { if self.division_overflows(other) { (0 as Self, true) } else { (self % other, false) } }
    pub fn overflowing_shl(self, bits: u32) -> _ { (self << (bits % Self::BITS), bits >= Self::BITS) }
    pub fn overflowing_shr(self, bits: u32) -> _ { (self >> (bits % Self::BITS), bits >= Self::BITS) }

    fn division_overflows(self, other: Self) -> bool { Self::MIN < 0 && self == Self::MIN && other == !(0 as Self) }

    pub fn overflowing_pow(self, exponent: u32) -> _ {
        let (mut power, mut base, mut rest) = ((1 as Self, false), (self, false), exponent);
        for _ in 0..u32::BITS {
            if rest & 1 == 1 {
                let (product, overflows) = power.0.overflowing_mul(base.0);
                power = (product, power.1 | base.1 | overflows);
            }
            rest >>= 1;
            if rest == 0 {
                break;
            }
            let (square, overflows) = base.0.overflowing_mul(base.0);
            base = (square, base.1 | overflows);
        }
        power
    }

    pub fn wrapping_add(self, other: Self) -> _ { self.overflowing_add(other).0 }
    pub fn wrapping_sub(self, other: Self) -> _ { self.overflowing_sub(other).0 }
    pub fn wrapping_mul(self, other: Self) -> _ { self.overflowing_mul(other).0 }
    pub fn wrapping_div(self, other: Self) -> _ { self.overflowing_div(other).0 }
    pub fn wrapping_rem(self, other: Self) -> _ { self.overflowing_rem(other).0 }
    pub fn wrapping_neg(self) -> _ { self.overflowing_neg().0 }
    pub fn wrapping_abs(self) -> _ { self.overflowing_abs().0 }
    pub fn wrapping_shl(self, bits: u32) -> _ { self.overflowing_shl(bits).0 }
    pub fn wrapping_shr(self, bits: u32) -> _ { self.overflowing_shr(bits).0 }
    pub fn wrapping_pow(self, exponent: u32) -> _ { self.overflowing_pow(exponent).0 }
    pub fn wrapping_add_signed(self, other: _) -> _ { self.wrapping_add(other as Self) }

    pub fn checked_add(self, other: Self) -> _ { checked(self.overflowing_add(other)) }
    pub fn checked_sub(self, other: Self) -> _ { checked(self.overflowing_sub(other)) }
    pub fn checked_mul(self, other: Self) -> _ { checked(self.overflowing_mul(other)) }
    pub fn checked_div(self, other: Self) -> _ { if other == 0 { None } else { checked(self.overflowing_div(other)) } }
    pub fn checked_rem(self, other: Self) -> _ { if other == 0 { None } else { checked(self.overflowing_rem(other)) } }
    pub fn checked_neg(self) -> _ { checked(self.overflowing_neg()) }
    pub fn checked_abs(self) -> _ { checked(self.overflowing_abs()) }
    pub fn checked_shl(self, bits: u32) -> _ { checked(self.overflowing_shl(bits)) }
    pub fn checked_shr(self, bits: u32) -> _ { checked(self.overflowing_shr(bits)) }
    pub fn checked_pow(self, exponent: u32) -> _ { checked(self.overflowing_pow(exponent)) }
    pub fn checked_div_euclid(self, other: Self) -> _ { self.checked_div(other).map(|_| self.div_euclid(other)) }
    pub fn checked_rem_euclid(self, other: Self) -> _ { self.checked_rem(other).map(|_| self.rem_euclid(other)) }

    pub fn checked_add_signed(self, other: _) -> _ {
        let (sum, carries) = self.overflowing_add(other as Self);
        checked((sum, carries != (other < 0)))
    }

    pub fn saturating_add(self, other: Self) -> _ { self.checked_add(other).unwrap_or(Self::limit(other < 0)) }
    pub fn saturating_sub(self, other: Self) -> _ { self.checked_sub(other).unwrap_or(Self::limit(other > 0)) }
    pub fn saturating_mul(self, other: Self) -> _ { self.checked_mul(other).unwrap_or(Self::limit((self < 0) != (other < 0))) }
    pub fn saturating_div(self, other: Self) -> _ { checked(self.overflowing_div(other)).unwrap_or(Self::MAX) }
    pub fn saturating_neg(self) -> _ { self.checked_neg().unwrap_or(Self::MAX) }
    pub fn saturating_abs(self) -> _ { self.checked_abs().unwrap_or(Self::MAX) }
    pub fn saturating_add_signed(self, other: _) -> _ { self.checked_add_signed(other).unwrap_or(Self::limit(other < 0)) }

    pub fn saturating_pow(self, exponent: u32) -> _ {
        self.checked_pow(exponent).unwrap_or(Self::limit(self < 0 && exponent & 1 == 1))
    }

    fn limit(below: bool) -> _ { if below { Self::MIN } else { Self::MAX } }

    pub fn abs(self) -> _ { if self < 0 { -self } else { self } }
    pub fn unsigned_abs(self) -> _ { intrinsic::unsigned(self.wrapping_abs()) }
    pub fn abs_diff(self, other: Self) -> _ { intrinsic::unsigned(cmp::max(self, other).wrapping_sub(cmp::min(self, other))) }
    pub fn div_ceil(self, other: Self) -> _ { self / other + (self % other != 0) as Self }
    pub fn is_multiple_of(self, other: Self) -> bool { if other == 0 { self == 0 } else { self % other == 0 } }
    pub fn next_multiple_of(self, other: Self) -> _ { if self % other == 0 { self } else { self + (other - self % other) } }

    pub fn pow(self, exponent: u32) -> _ {
        let (power, overflows) = self.overflowing_pow(exponent);
        debug_assert!(!overflows);
        power
    }

    pub fn rem_euclid(self, other: Self) -> _ {
        let remainder = self % other;
        if remainder < 0 { remainder.wrapping_add(other.wrapping_abs()) } else { remainder }
    }

    pub fn div_euclid(self, other: Self) -> _ {
        let quotient = self / other;
        if self % other >= 0 { quotient } else if other > 0 { quotient - 1 } else { quotient + 1 }
    }

    pub fn count_ones(self) -> u32 { intrinsic::count_ones(self) }
    pub fn count_zeros(self) -> u32 { (!self).count_ones() }
    pub fn leading_zeros(self) -> u32 { intrinsic::leading_zeros(self) }
    pub fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    pub fn trailing_zeros(self) -> u32 { (!self & self.wrapping_sub(1)).count_ones() }
    pub fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
    pub fn is_power_of_two(self) -> bool { (self != 0) & (self & self.wrapping_sub(1) == 0) }
    pub fn checked_ilog2(self) -> _ { if self > 0 { Some(Self::BITS - 1 - self.leading_zeros()) } else { None } }
    pub fn ilog2(self) -> u32 { self.checked_ilog2().unwrap() }
    pub fn rotate_right(self, bits: u32) -> _ { self.rotate_left(bits.wrapping_neg()) }

    pub fn rotate_left(self, bits: u32) -> _ {
        let word = intrinsic::unsigned(self);
        (word.wrapping_shl(bits) | word.wrapping_shr(bits.wrapping_neg())) as Self
    }

    pub fn checked_next_power_of_two(self) -> _ {
        if self <= 1 { Some(1 as Self) } else { (Self::MAX >> (self - 1).leading_zeros()).checked_add(1) }
    }

    pub fn next_power_of_two(self) -> _ { if self <= 1 { 1 as Self } else { (Self::MAX >> (self - 1).leading_zeros()) + 1 } }

    pub fn to_le_bytes(self) -> _ { (0..Self::BITS / 8).map(|byte| (self >> (8 * byte)) as u8).collect::<Vec<u8>>() }
    pub fn to_be_bytes(self) -> _ { self.to_le_bytes().iter().rev().collect::<Vec<u8>>() }
    pub fn from_le_bytes(bytes: [u8; _]) -> _ { Self::from_be_bytes(bytes.iter().rev().collect::<Vec<u8>>()) }
    pub fn from_be_bytes(bytes: [u8; _]) -> _ { bytes.iter().fold(0 as Self, |word, byte| word.wrapping_shl(8) & !(255u8 as Self) | byte as Self) }
    pub fn swap_bytes(self) -> _ { Self::from_be_bytes(self.to_le_bytes()) }

    pub fn try_from(value: _) -> _ { fitted(intrinsic::try_convert(value)) }
    pub fn try_into<Target>(self) -> Result<Target, _> { fitted(intrinsic::try_convert(self)) }
}

fn checked((value, overflows): _) -> _ { if overflows { None } else { Some(value) } }
fn fitted((value, fits): _) -> _ { if fits { Ok(value) } else { Err(TryFromIntError) } }

