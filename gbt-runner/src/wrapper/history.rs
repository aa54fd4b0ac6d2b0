//! What a compilation depends on besides its source, and what the last one of the same crate has left.

use super::arguments::values;
use super::{Unit, dep_info};
use crate::build::{BuiltUnit, Outputs};
use crate::{Result, Target, TargetKind};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::{ContentHash, Hasher};
use gbt_store::files;
use serde::de::DeserializeOwned;

/// The options of `-C` that say nothing of what the code does.
const BOOKKEEPING: [&str; 4] = ["metadata=", "extra-filename=", "incremental=", "save-temps="];

impl Unit {
    /// The output that was [recorded](Unit::record) when this crate was last compiled in the same way.
    pub fn earlier_output<O: DeserializeOwned>(&self) -> Option<O> {
        self.output_of(&self.target, Outputs { folder: self.out_dir.clone(), stem: self.stem.clone() })
    }

    /// A hash of gbt, the flags, and the generated code and other crates that it is compiled against. A member's library
    /// counts by the `interface` in its output, so that most edits to it make no difference.
    pub fn surroundings<O: DeserializeOwned>(&self, interface: impl Fn(O) -> ContentHash) -> ContentHash {
        let mut hasher = Hasher::new();
        hasher.text(&std::env::var(crate::build::FINGERPRINT_VAR).unwrap_or_default()).text(&self.flags());
        for library in values(&self.arguments, "--extern")
            .filter_map(|given| Some(Utf8Path::new(given.split_once('=')?.1)))
        {
            let stem = library.file_stem().unwrap_or_default().strip_prefix("lib").unwrap_or_default();
            let outputs =
                || Outputs { folder: library.parent().unwrap_or(library).to_owned(), stem: stem.into() };
            // Cargo starts this crate once the library's metadata is there, which can be before its record is.
            let written = |path: &Utf8Path| files::stamp(path).map(|(_, time)| time);
            let is_recorded =
                |target: &&Target| written(&outputs().record(&self.plan, target)) >= written(library);
            let mut libraries = self.member_dependencies().filter(|target| target.kind == TargetKind::Lib);
            match libraries.find(is_recorded).and_then(|target| self.output_of(target, outputs())) {
                Some(output) => hasher.word(interface(output).0),
                None => hasher.text(&format!("{library} {:?}", files::stamp(library))),
            };
        }
        let mut generated = Vec::from_iter(std::env::var("OUT_DIR").map(Utf8PathBuf::from));
        while let Some(path) = generated.pop() {
            hasher.text(&format!("{path} {:?}", files::stamp(&path)));
            generated.extend(if path.is_symlink() { Vec::new() } else { files::entries(&path) });
        }
        ContentHash(hasher.finish())
    }

    /// See [`BuiltUnit::conditions`]. The compiler must have run.
    pub(super) fn conditions(&self) -> Result<ContentHash> {
        let generated =
            self.generated_inputs()?.into_iter().map(|path| std::fs::read(path).unwrap_or_default());
        let generated = generated.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let all = [self.flags()].into_iter().chain(dep_info::variables(&self.dep_info())?).chain(generated);
        Ok(ContentHash(
            all.fold(Hasher::new(), |mut hasher, text| *hasher.text(&self.plan.portable(&text))).finish(),
        ))
    }

    fn flags(&self) -> String {
        let given = ["-C", "--cfg", "--edition", "--target", "-l"]
            .into_iter()
            .flat_map(|flag| values(&self.arguments, flag));
        Vec::from_iter(given.filter(|value| !BOOKKEEPING.iter().any(|start| value.starts_with(start))))
            .join(" ")
    }

    fn output_of<O: DeserializeOwned>(&self, target: &Target, outputs: Outputs) -> Option<O> {
        BuiltUnit::load(&self.plan, target, &outputs)?.output
    }
}
