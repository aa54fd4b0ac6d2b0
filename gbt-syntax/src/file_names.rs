//! The one name of each source file, however many paths lead to it.

use std::path::{Component, Path, PathBuf};

/// Names the files of one crate, relative to the workspace root and with `/` between folders.
pub struct FileNames<'a> {
    workspace: &'a Path,
    /// The workspace root without links, if links are followed.
    real_workspace: Option<PathBuf>,
}

impl<'a> FileNames<'a> {
    /// The names for the crate whose root file is `root`, which may be relative to `workspace`.
    ///
    /// Links are followed, unless the root file itself lies behind one that leaves the workspace. Some build systems
    /// make a workspace of nothing but such links, and its users know the files by those.
    pub fn new(workspace: &'a Path, root: &Path) -> Self {
        let holds_root =
            |real: &PathBuf| workspace.join(root).canonicalize().is_ok_and(|root| root.starts_with(real));
        Self { workspace, real_workspace: workspace.canonicalize().ok().filter(holds_root) }
    }

    /// The name of the file at the absolute path `path`.
    pub fn of(&self, path: &Path) -> String {
        let real =
            self.real_workspace.as_ref().and_then(|workspace| Some((path.canonicalize().ok()?, workspace)));
        match real {
            Some((path, workspace)) => relative_name(&path, workspace),
            None => relative_name(&normalize_path(path), self.workspace),
        }
    }
}

/// `path` without `.`, and with each `..` taken out together with the folder before it.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// `path` relative to `workspace`, with `..` if it lies outside.
fn relative_name(path: &Path, workspace: &Path) -> String {
    let shared = path.components().zip(workspace.components()).take_while(|(a, b)| a == b).count();
    let up = workspace.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|component| component.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
