//! The board of a run: a file in which any of its processes can leave marks, even just before it is killed.
//!
//! It starts with a count, and room for [`BOARD_MARKS`]. A platform that cannot map a file appends its marks.

use crate::sys;
use camino::Utf8Path;
use gbt_model::switches::{BOARD_MARKS, BOARD_VAR, FULL_MARK};
use gbt_store::{IoContext, Result};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::Command;
use tempfile::NamedTempFile;

const BYTES: usize = size_of::<u32>() + BOARD_MARKS * size_of::<u16>();

/// It is removed when this is dropped.
#[derive(Debug)]
pub struct BoardFile(NamedTempFile);

impl BoardFile {
    /// A blank one in `scratch`, to which the processes of `command` are led.
    pub fn new(scratch: &Utf8Path, command: &mut Command) -> Result<Self> {
        let mut board = NamedTempFile::new_in(scratch).context("write to", scratch)?;
        // With holes, a full disk would be a signal in the process that maps it.
        sys::open_to_all(board.path())
            .and_then(|()| board.write_all(&[0; BYTES]))
            .context("write to", scratch)?;
        command.env(BOARD_VAR, board.path());
        Ok(Self(board))
    }

    /// The marks, in order. One that was mapped is blank afterwards.
    pub fn take(&mut self) -> Result<Vec<u16>> {
        self.read().context("read", self.0.path())
    }

    fn read(&mut self) -> io::Result<Vec<u16>> {
        let (file, mut count) = (self.0.as_file_mut(), [0; 4]);
        file.rewind().and_then(|()| file.read_exact(&mut count))?;
        let count = u32::from_ne_bytes(count) as usize;
        let mut bytes = vec![0; count.min(BOARD_MARKS) * size_of::<u16>()];
        file.read_exact(&mut bytes)?;
        if count == 0 {
            file.seek(SeekFrom::Start(BYTES as u64)).and_then(|_| file.read_to_end(&mut bytes))?;
        }
        file.rewind().and_then(|()| file.write_all(&[0; 4]))?;
        let marks = bytes.as_chunks().0.iter().copied().map(u16::from_ne_bytes);
        Ok(marks.chain((count > BOARD_MARKS).then_some(FULL_MARK)).collect())
    }
}
