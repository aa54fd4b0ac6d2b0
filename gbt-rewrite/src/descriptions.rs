//! Writing descriptions into code, and reading them from what the compiler made of it.

use gbt_model::description::{self, Description, Kind, MAGIC, Unreadable, VERSION};
use gbt_model::{FunctionKey, FunctionMap, SiteMap, Skipped};

/// The descriptions in one file.
#[derive(Debug, Default)]
pub struct Descriptions {
    /// The functions and properties that they describe.
    pub sites: SiteMap,
    /// The functions inside macros that were expanded, each with the module of one expansion.
    pub expansions: Vec<(FunctionKey, String)>,
    /// Those that could not be read. In a binary, text can also look like the start of one by chance.
    pub unreadable: Vec<Unreadable>,
}

/// The statement that puts a description into the binary. `runtime` is the path of the runtime.
pub(crate) fn describe(runtime: &str, kind: Kind, payload: &[u8], cfgs: &[String]) -> String {
    let cfgs: String = cfgs.iter().map(|predicate| format!(", {predicate}")).collect();
    format!("{runtime}::describe!(\"{VERSION} {} {}\"{cfgs}); ", kind.letter(), description::to_hex(payload))
}

/// `value` as the payload of a description.
pub(crate) fn payload(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("the site map holds only types that postcard can write")
}

/// Finds the descriptions in an rlib, an executable or a file of the store.
pub fn read_descriptions(bytes: &[u8]) -> Descriptions {
    let mut found = Descriptions::default();
    for start in memchr::memmem::find_iter(bytes, MAGIC) {
        let added = Description::parse(&bytes[start + MAGIC.len()..])
            .and_then(|it| found.add(&it).ok_or(Unreadable::Malformed));
        found.unreadable.extend(added.err());
    }
    found.sites.normalize();
    found
}

impl Descriptions {
    fn add(&mut self, description: &Description<'_>) -> Option<()> {
        let Description { kind, payload, module, cfgs } = description;
        match kind {
            Kind::Function => {
                let mut function: FunctionMap = postcard::from_bytes(payload).ok()?;
                function.name = format!("{module}::{}", function.name);
                function.cfg_regions.iter_mut().zip(cfgs).for_each(|(region, holds)| region.live &= holds);
                self.sites.functions.push(function);
            }
            Kind::Skipped => {
                let skipped: Skipped = postcard::from_bytes(payload).ok()?;
                self.sites.skipped.push(Skipped { name: format!("{module}::{}", skipped.name), ..skipped });
            }
            Kind::Property => self.sites.properties.push(postcard::from_bytes(payload).ok()?),
            Kind::Expansion => {
                self.expansions.push((
                    FunctionKey(u64::from_le_bytes(payload[..].try_into().ok()?)),
                    (*module).to_owned(),
                ));
            }
        }
        Some(())
    }
}
