//! The board of a run: a small file in which any of its processes can mark slots, even just before it is killed.

use crate::sys;
use camino::Utf8Path;
use gbt_model::switches::{BOARD_SLOTS, BOARD_VAR};
use gbt_store::{IoContext, Result};
use std::io::{Read, Seek, Write};
use std::process::Command;
use tempfile::NamedTempFile;

/// It is removed when this is dropped.
#[derive(Debug)]
pub struct BoardFile(NamedTempFile);

impl BoardFile {
    /// A blank one in `scratch`, to which the processes of `command` are led.
    pub fn new(scratch: &Utf8Path, command: &mut Command) -> Result<Self> {
        let mut board = Self(NamedTempFile::new_in(scratch).context("write to", scratch)?);
        sys::open_to_all(board.0.path()).and_then(|()| board.wipe()).context("write to", scratch)?;
        command.env(BOARD_VAR, board.0.path());
        Ok(board)
    }

    /// The slots that are marked, in order. It is blank afterwards.
    pub fn take(&mut self) -> Result<Vec<u16>> {
        let mut slots = [0; BOARD_SLOTS];
        let read = self.0.rewind().and_then(|()| self.0.read_exact(&mut slots));
        read.and_then(|()| self.wipe()).context("read", self.0.path())?;
        Ok(memchr::memchr_iter(1, &slots).map(|slot| slot as u16).collect())
    }

    fn wipe(&mut self) -> std::io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(&[0; BOARD_SLOTS])
    }
}
