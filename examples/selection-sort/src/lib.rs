//! A sort with a bug that its tests miss, though they take every branch and meet MC/DC.
//!
//! It follows the example of Fawaz, Zaraket, Masri and Harkous, "PBCOV: a property-based coverage criterion".
//! The property shows what the suite lacks: it has never seen two neighbours out of order.

/// Should put `a` in ascending order.
#[gbt::instrument]
pub fn sort(a: &mut [i32]) {
    let n = a.len();
    for i in 0..n {
        let mut least = i;
        for j in i + 1..n {
            // The bug: this should compare with `a[least]`.
            if a[j] < a[i] {
                least = j;
            }
        }
        if least != i {
            a.swap(i, least);
        }
    }
    for k in 1..n {
        gbt::property!("sorted", !(k >= 1 && k < n) || a[k - 1] <= a[k]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted<const N: usize>(mut a: [i32; N]) -> [i32; N] {
        sort(&mut a);
        a
    }

    #[test]
    fn nothing_to_sort() {
        assert_eq!(sorted([]), []);
        assert_eq!(sorted([7]), [7]);
    }

    #[test]
    fn in_order_already() {
        assert_eq!(sorted([1, 2, 3]), [1, 2, 3]);
    }

    #[test]
    fn in_reverse() {
        assert_eq!(sorted([2, 1]), [1, 2]);
        assert_eq!(sorted([4, 3, 2, 1]), [1, 2, 3, 4]);
    }

    #[test]
    fn with_equal_values() {
        assert_eq!(sorted([5, 5, 0]), [0, 5, 5]);
    }
}
