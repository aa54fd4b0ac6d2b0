//! Keeping apart the results of workspaces that share a target directory.
//!
//! The usual folder belongs to the workspace that the target directory is in, or else to the first that wrote there.
//! Any other has a folder beside it.

use crate::{Format, Result, Store, files};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use gbt_model::store::{FOLDER, ORIGIN};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { kind: "tenant", version: 1 };

/// A workspace whose results are in a target directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tenant {
    root: Utf8PathBuf,
    members: Vec<String>,
}

/// How a store stands in its target directory.
#[derive(Clone, Debug)]
pub(super) struct Tenancy {
    tenant: Tenant,
    /// Whether another workspace has the usual folder.
    is_guest: bool,
    /// The file that names the owner of the usual folder, if its place does not. People upload the folder, so this
    /// is beside it.
    deed: Option<Utf8PathBuf>,
}

impl Store {
    /// The store in `target` of the workspace at `root`, which has `members`. `build_dir` is Cargo's, if that is apart.
    pub fn in_target_dir(
        root: &Utf8Path,
        members: Vec<String>,
        target: &Utf8Path,
        build_dir: Option<&Utf8Path>,
    ) -> Self {
        let tenant = Tenant { root: files::real(root), members };
        let name = tenant.root.file_name().unwrap_or_default();
        let own = target.join(format!("{FOLDER}-{name}-{}", ContentHash::of(tenant.root.as_str())));
        let home =
            target.parent().filter(|home| target.ends_with("target") && home.join("Cargo.toml").exists());
        let deed = home.is_none().then(|| target.join(format!(".{FOLDER}-tenant")));
        let is_guest = match (home, &deed) {
            (Some(home), _) => files::real(home) != tenant.root,
            (_, deed) => {
                let owner = deed.as_ref().and_then(|deed| FORMAT.read::<Tenant>(deed).ok()?);
                own.exists() || owner.is_some_and(|owner| !owner.is(&tenant))
            }
        };
        // A test knows only where it was built, so that is where plain `cargo test` records.
        let annexes = [is_guest.then_some(target), build_dir].into_iter().flatten();
        Self {
            folder: if is_guest { own } else { target.join(FOLDER) },
            annexes: annexes.map(|folder| folder.join(FOLDER)).collect(),
            tenancy: Some(Tenancy { tenant, is_guest, deed: deed.filter(|_| !is_guest) }),
        }
    }

    /// Notes whose the usual folder is, before anything is written to it.
    pub(super) fn occupy(&self) -> Result<()> {
        match &self.tenancy {
            Some(Tenancy { tenant, deed: Some(deed), .. })
                if FORMAT.read(deed).ok().flatten().as_ref() != Some(tenant) =>
            {
                FORMAT.write(deed, tenant)
            }
            _ => Ok(()),
        }
    }

    /// Whether this store's workspace made the plain run in `folder`.
    pub(super) fn owns_plain_run(&self, folder: &Utf8Path) -> bool {
        self.tenancy.as_ref().is_none_or(|tenancy| match std::fs::read_to_string(folder.join(ORIGIN)) {
            Ok(origin) => files::real(origin.as_str().into()) == tenancy.tenant.root,
            Err(_) => !tenancy.is_guest || files::real(folder).starts_with(&tenancy.tenant.root),
        })
    }
}

impl Tenant {
    /// Whether `other` is this workspace, perhaps after a move.
    fn is(&self, other: &Self) -> bool {
        let has_moved = || {
            !self.root.join("Cargo.toml").exists()
                && self.members.iter().any(|name| other.members.contains(name))
        };
        self.root == other.root || has_moved()
    }
}
