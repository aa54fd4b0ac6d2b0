//! Reading descriptions from what the compiler made of the code that holds them.

use gbt_model::description::{Description, Kind, MAGIC, Unreadable, VERSION};
use gbt_model::wire::Wire;
use gbt_model::{FunctionKey, FunctionMap, PropertyMap, SiteMap, Skipped};

/// The descriptions in one file.
#[derive(Debug, Default)]
pub struct Descriptions {
    /// The functions and properties that they describe.
    pub sites: SiteMap,
    /// The code inside macros that was expanded, each with the module of one expansion.
    pub expansions: Vec<(FunctionKey, String)>,
    /// The code inside macros of which one has made text.
    pub quoted: Vec<FunctionKey>,
    /// Those that could not be read. In a binary, text can also look like the start of one by chance.
    pub unreadable: Vec<Unreadable>,
}

/// Finds the descriptions in an rlib, an executable or a file of the store.
pub fn read_descriptions(bytes: &[u8]) -> Descriptions {
    let mut found = Descriptions::default();
    for start in memchr::memmem::find_iter(bytes, MAGIC) {
        let added = Description::parse(&bytes[start + MAGIC.len()..])
            .and_then(|description| found.add(&description).ok_or(Unreadable::Malformed));
        found.unreadable.extend(added.err());
    }
    // The statement that would describe an expansion is then found as it was written, with its quotes.
    let written = format!("\"{VERSION} {} ", Kind::Expansion.letter());
    let key = |start: usize| {
        let digits = str::from_utf8(bytes.get(start + written.len()..)?.get(..16)?).ok()?;
        Some(FunctionKey(u64::from_str_radix(digits, 16).ok()?.swap_bytes()))
    };
    found.quoted.extend(memchr::memmem::find_iter(bytes, &written).filter_map(key));
    found.sites.normalize();
    found
}

impl Descriptions {
    fn add(&mut self, description: &Description<'_>) -> Option<()> {
        let Description { kind, payload, module, cfgs } = description;
        match kind {
            Kind::Function => {
                let mut function = FunctionMap::from_bytes(payload)?;
                function.name = format!("{module}::{}", function.name);
                function.cfg_regions.iter_mut().zip(cfgs).for_each(|(region, holds)| region.live &= holds);
                self.sites.functions.push(function);
            }
            Kind::Skipped => {
                let skipped = Skipped::from_bytes(payload)?;
                self.sites.skipped.push(Skipped { name: format!("{module}::{}", skipped.name), ..skipped });
            }
            Kind::Property => self.sites.properties.push(PropertyMap::from_bytes(payload)?),
            Kind::Expansion => {
                let key = FunctionKey(u64::from_le_bytes(payload[..].try_into().ok()?));
                self.expansions.push((key, (*module).to_owned()));
            }
        }
        Some(())
    }
}
