//! What a test touches that other processes can touch too.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The ports and sockets of the system's own services, for names and logs, which keep their users apart.
const NAME_SERVER_PORT: u16 = 53;
const SERVICES: [&str; 3] = ["/run/systemd", "/run/nscd", "/dev/log"];

/// One thing that a process asks of the system. Paths are absolute, and without links where they exist.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(any(gbt_portable, not(target_os = "linux")), expect(dead_code, reason = "only Linux can watch"))]
pub enum Access {
    /// To read a file or ask about it, or to do something that fails without a change.
    Read(Utf8PathBuf),
    /// To open a folder.
    List(Utf8PathBuf),
    /// To write, move or remove what is there.
    Change(Utf8PathBuf),
    /// The same, where nothing is yet.
    Make(Utf8PathBuf),
    /// To listen or to connect.
    Use(Address),
    /// Something else that confinement may forbid, such as to send a signal.
    Unusual,
    /// Something that the system does not let gbt see.
    Hidden,
}

/// Where a socket listens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Address {
    /// On any host, since one host has many names.
    Port(u16),
    /// A socket in the file system.
    File(Utf8PathBuf),
    /// Linux's names that are no files.
    Abstract(Vec<u8>),
}

/// What a test touches, beyond its own temporary folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// What it read or asked about.
    pub read: BTreeSet<Utf8PathBuf>,
    /// The folders that it opened.
    pub listed: BTreeSet<Utf8PathBuf>,
    /// What it wrote, moved or removed.
    pub changed: BTreeSet<Utf8PathBuf>,
    /// What it made. All below that is its own too, and is not listed.
    pub made: BTreeSet<Utf8PathBuf>,
    /// Where it listened or connected.
    pub addresses: BTreeSet<Address>,
    /// Whether it did something else that confinement may forbid.
    pub is_unusual: bool,
}

impl Footprint {
    /// Adds `access`, unless its path `is_private`.
    pub(crate) fn add(&mut self, access: Access, is_private: impl Fn(&Utf8Path) -> bool) {
        match access {
            Access::Read(path)
            | Access::List(path)
            | Access::Change(path)
            | Access::Make(path)
            | Access::Use(Address::File(path))
                if is_private(&path)
                    || self.has_made(&path)
                    || SERVICES.iter().any(|own| path.starts_with(own)) => {}
            // With 0, the system picks a free port.
            Access::Use(Address::Port(0 | NAME_SERVER_PORT)) => {}
            Access::Read(path) => _ = self.read.insert(path),
            Access::List(path) => _ = (self.read.insert(path.clone()), self.listed.insert(path)),
            Access::Change(path) => _ = self.changed.insert(path),
            Access::Make(path) => _ = self.made.insert(path),
            Access::Use(address) => _ = self.addresses.insert(address),
            Access::Unusual | Access::Hidden => self.is_unusual = true,
        }
    }

    /// Whether it made `path`, or a folder above it.
    pub(crate) fn has_made(&self, path: &Utf8Path) -> bool {
        path.ancestors().any(|folder| self.made.contains(folder))
    }

    /// Whether it started rustc or Cargo, which then looked at `source`. The path must be without links.
    pub fn has_compiled(&self, source: &Utf8Path) -> bool {
        let is_of_compiler = |name: &str| {
            name.starts_with("librustc_driver") || [".rustc_info.json", ".cargo-lock"].contains(&name)
        };
        self.read.contains(source)
            && self.read.iter().chain(self.written()).any(|path| path.file_name().is_some_and(is_of_compiler))
    }

    /// What it changed or made.
    pub fn written(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.changed.iter().chain(&self.made)
    }

    /// Drops from `footprints` the reads of what none of them writes, which are nearly all.
    pub fn forget_idle_reads<'a>(footprints: impl Iterator<Item = &'a mut Self>) {
        let footprints = Vec::from_iter(footprints);
        let written: BTreeSet<_> =
            footprints.iter().flat_map(|footprint| footprint.written()).cloned().collect();
        let folders: BTreeSet<_> = written.iter().filter_map(|path| path.parent()).collect();
        for footprint in footprints {
            footprint.listed.retain(|folder| folders.contains(folder.as_path()));
            footprint.read.retain(|path| path.ancestors().any(|folder| written.contains(folder)));
        }
    }
}
