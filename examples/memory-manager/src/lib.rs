//! A first-fit allocator, after the memory manager in appendix C of Fawaz, Zaraket, Masri and Harkous, "PBCOV".
//!
//! Each feature seeds a bug. To see the solver find one that the remaining tests miss:
//!
//! ```text
//! cargo gbt properties --features misses-exact-fit -- --skip exact
//! ```

/// Sizes are multiples of this.
const WORD: u16 = 4;

/// A rest that is smaller than this stays with the chunk that is handed out.
const SMALLEST_CHUNK: u16 = 8;

/// A stretch of the pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunk {
    /// Its length in bytes.
    pub size: u16,
    /// Whether it is handed out.
    pub used: bool,
}

/// Memory, divided into chunks.
pub struct Pool {
    /// The chunks, in the order of their addresses.
    pub chunks: Vec<Chunk>,
}

impl Pool {
    /// Hands out a chunk of at least `wanted` bytes, by its index. Zero bytes get none.
    pub fn allocate(&mut self, wanted: u8) -> Option<usize> {
        gbt::assume!(self.is_valid());
        let (wanted, total) = (u16::from(wanted), self.total());
        let had_room = self.chunks.iter().any(|chunk| !chunk.used && chunk.size >= wanted);

        let index = if wanted == 0 { None } else { self.take(wanted) };

        let given = index.map(|index| self.chunks[index]);
        gbt::property!(
            "allocate",
            (given.is_some() || wanted == 0 || !had_room)
                && given.is_none_or(|chunk| chunk.used && chunk.size >= wanted)
                && self.is_valid()
                && self.total() == total
        );
        index
    }

    fn take(&mut self, wanted: u16) -> Option<usize> {
        #[cfg(not(feature = "rounds-down"))]
        let size = wanted.next_multiple_of(WORD);
        #[cfg(feature = "rounds-down")]
        let size = (wanted + WORD / 2) / WORD * WORD;

        #[cfg(not(feature = "misses-exact-fit"))]
        let index = self.chunks.iter().position(|chunk| !chunk.used && chunk.size >= size)?;
        #[cfg(feature = "misses-exact-fit")]
        let index = self.chunks.iter().position(|chunk| !chunk.used && chunk.size > size)?;

        let rest = self.chunks[index].size - size;
        if rest >= SMALLEST_CHUNK {
            self.chunks[index].size = size;
            self.chunks.insert(index + 1, Chunk { size: rest, used: false });
        }
        self.chunks[index].used = true;
        Some(index)
    }
}

// These only state the property, so their own coverage does not count.
#[gbt::skip]
impl Pool {
    fn is_valid(&self) -> bool {
        self.chunks.iter().all(|chunk| (WORD..=256).contains(&chunk.size) && chunk.size.is_multiple_of(WORD))
    }

    fn total(&self) -> u16 {
        self.chunks.iter().map(|chunk| chunk.size).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn free(size: u16) -> Chunk {
        Chunk { size, used: false }
    }

    const fn used(size: u16) -> Chunk {
        Chunk { size, used: true }
    }

    fn allocated(chunks: &[Chunk], wanted: u8) -> (Option<usize>, Vec<Chunk>) {
        let mut pool = Pool { chunks: chunks.to_vec() };
        (pool.allocate(wanted), pool.chunks)
    }

    #[test]
    fn zero_bytes_get_nothing() {
        assert_eq!(allocated(&[free(16)], 0), (None, vec![free(16)]));
        assert_eq!(allocated(&[used(16)], 0), (None, vec![used(16)]));
    }

    #[test]
    fn a_large_chunk_is_split() {
        assert_eq!(allocated(&[used(64), free(4), free(32)], 8).1, [used(64), free(4), used(8), free(24)]);
    }

    #[test]
    fn a_small_rest_is_not_split_off() {
        assert_eq!(allocated(&[free(16)], 12), (Some(0), vec![used(16)]));
    }

    #[test]
    fn a_pool_without_room_gives_nothing() {
        assert_eq!(allocated(&[used(64), free(8)], 16), (None, vec![used(64), free(8)]));
    }

    #[test]
    fn an_exact_fit_is_taken() {
        assert_eq!(allocated(&[free(16)], 16), (Some(0), vec![used(16)]));
    }

    #[test]
    fn an_odd_size_is_rounded_up() {
        assert_eq!(allocated(&[free(32)], 5).1, [used(8), free(24)]);
    }
}
