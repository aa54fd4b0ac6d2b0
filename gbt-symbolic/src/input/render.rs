//! Writes a model as a call.

use std::collections::BTreeSet;
use std::iter::zip;

use gbt_model::Position;
use gbt_program::syntax::{last_name, parameter_names, type_arguments};
use gbt_program::{
    AdtId, Container, Def, FieldForm, ImplDef, Items, ModuleId, ModuleKind, Namespace, PublicPath, Visibility,
};

use super::{FreeInputs, InputShape};
use crate::term::{Cone, Model, Term, Terms};
use crate::ty::Ty;

/// Floats are not modelled, so each attempt at a state tries others of these.
const FLOATS: [&str; 7] = ["0.0", "1.0", "-1.0", "0.5", "1000.0", "-1000.0", "2.0"];

/// What the lowest codes in a string stand for, in a wide call. Each has another length, case or width than it seems.
const BEYOND_ASCII: [char; 8] = ['é', 'ß', 'İ', '中', '😀', '\u{a0}', '\u{2003}', '\u{301}'];

/// A call that gives a function its input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolvedInput {
    /// The call, such as `sort(&mut [1, 0])`.
    pub call: String,
    /// The function, as the call names it.
    pub callee: String,
    /// The arguments of the call.
    pub arguments: Vec<String>,
    /// Whether the function returns something.
    pub has_result: bool,
    /// The items that the call names.
    pub imports: BTreeSet<Import>,
    /// Whether another crate can make the call.
    pub is_public: bool,
    /// The module from which the call can always be made.
    pub home: Home,
}

/// An item that a call names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    /// Its path for other crates, starting with its crate's name, if they can see it.
    pub public: Option<String>,
    /// Its path in the crate of the call's [`Home`].
    pub internal: String,
}

/// A module of the workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// The root file of its crate, relative to the workspace root.
    pub crate_root: std::path::PathBuf,
    /// Its file, relative to the workspace root.
    pub file: String,
    /// Its closing brace. A module that is a whole file has none.
    pub end: Option<Position>,
}

struct CallWriter<'a> {
    program: &'a Items,
    values: &'a Cone<'a>,
    home: ModuleId,
    imports: BTreeSet<Import>,
    is_public: bool,
    next_float: usize,
    float_step: usize,
    is_wide: bool,
}

/// The text, or why there is none.
type CallText = Result<String, String>;

impl FreeInputs {
    /// The call that a model stands for. `attempt` varies the values that the model does not decide.
    pub fn render(
        &self,
        program: &Items,
        terms: &Terms,
        model: &Model,
        attempt: usize,
    ) -> Result<SolvedInput, String> {
        self.render_text(program, terms, model, attempt, false)
    }

    /// As [`FreeInputs::render`]. If it `is_wide`, its strings go beyond ASCII, and so beyond the model.
    pub fn render_text(
        &self,
        program: &Items,
        terms: &Terms,
        model: &Model,
        attempt: usize,
        is_wide: bool,
    ) -> Result<SolvedInput, String> {
        let mut roots = Vec::new();
        self.shapes.iter().for_each(|shape| shape.terms(&mut roots));
        let (mut cone, function) = (Cone::new(terms, &roots), &program[self.function]);
        let (home, module) = (function.module, &program[function.module]);
        let values = cone.assign(model);
        let mut writer = CallWriter {
            program,
            values,
            home,
            imports: BTreeSet::new(),
            is_public: true,
            next_float: attempt,
            float_step: attempt + 1,
            is_wide,
        };
        let callee = writer.callee(self)?;
        let arguments = writer.values(&self.shapes)?;
        let call = format!("{callee}({})", arguments.join(", "));
        let end = if let ModuleKind::Inline(end) = module.kind { Some(end) } else { None };
        let crate_root = program.compilation_of(home).root_file.clone();
        let home = Home { crate_root, file: program[module.file].path.clone(), end };
        let has_result = matches!(function.signature.output, syn::ReturnType::Type(..));
        let CallWriter { imports, is_public, .. } = writer;
        Ok(SolvedInput { call, callee, arguments, has_result, imports, is_public, home })
    }
}

impl InputShape {
    fn terms(&self, into: &mut Vec<Term>) {
        match self {
            InputShape::Int(term, _) | InputShape::Bool(term) | InputShape::Char(term) => into.push(*term),
            InputShape::Tuple(parts) => parts.iter().for_each(|part| part.terms(into)),
            InputShape::Adt { tag, variants, .. } => {
                into.push(*tag);
                variants.iter().flatten().flatten().for_each(|field| field.terms(into));
            }
            InputShape::List { len, items } => {
                into.push(*len);
                items.iter().for_each(|item| item.terms(into));
            }
            InputShape::Text { len, bytes } => into.extend(bytes.iter().chain([len])),
            InputShape::Wrapped(_, inner, _) => inner.terms(into),
            InputShape::Float | InputShape::Default | InputShape::Unwritable(_) => {}
        }
    }
}

impl CallWriter<'_> {
    fn callee(&mut self, inputs: &FreeInputs) -> CallText {
        let (program, function) = (self.program, &self.program[inputs.function]);
        if function.signature.asyncness.is_some()
            || matches!(function.signature.safety, syn::Safety::Unsafe(_))
        {
            return Err(format!("`{}` is async or unsafe", function.name));
        }
        let own = format!("{}{}", function.name, turbofish(&function.signature.generics, inputs)?);
        let id = match &function.scope.owner {
            None => {
                self.import(function.module, &Def::Function(inputs.function), &function.name)?;
                return Ok(own);
            }
            Some(Container::Trait(name)) => {
                return Err(format!("`{}` is provided by the trait `{name}`", function.name));
            }
            Some(Container::Impl(id)) => *id,
        };
        let block = &program[id];
        self.is_public &= function.exposure.visibility == Visibility::Public;
        let mut ty = self.written_type(&block.ty, inputs)?;
        if let Some(path) = &block.implements {
            match program.resolve(function.module, path, Namespace::Type) {
                Some(Def::Trait(module, name)) if !program.is_std(module) => {
                    self.import(module, &Def::Trait(module, name.clone()), &name)?;
                }
                Some(Def::External(path)) if path.len() > 1 && path[0] == "std" => {
                    self.import_std(path.join("::"))
                }
                _ => {}
            }
        }
        if !ty.chars().all(|c| c.is_alphanumeric() || c == '_') {
            ty = format!("<{ty}>");
        }
        Ok(format!("{ty}::{own}"))
    }

    /// The type of an impl, with the chosen generic arguments put in.
    fn written_type(&mut self, ty: &syn::Type, inputs: &FreeInputs) -> CallText {
        let path = match ty {
            syn::Type::Path(path) => &path.path,
            syn::Type::Slice(slice) => return Ok(format!("[{}]", self.written_type(&slice.elem, inputs)?)),
            _ => return Err("its impl is for a type that cannot be written".into()),
        };
        let name = last_name(path);
        if inputs.types.iter().any(|chosen| *chosen.0 == name) {
            return chosen(&name, inputs);
        }
        match self.program.resolve(self.home, path, Namespace::Type) {
            Some(Def::Adt(id)) => self.import_adt(id)?,
            Some(Def::External(path)) if path.len() == 1 => {}
            _ => return Err(format!("its impl is for `{name}`, which is an alias or of another crate")),
        }
        let arguments = type_arguments(path).into_iter().map(|ty| self.written_type(ty, inputs));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        Ok(if arguments.is_empty() { name } else { format!("{name}<{}>", arguments.join(", ")) })
    }

    fn import(&mut self, module: ModuleId, def: &Def, name: &str) -> Result<(), String> {
        let program = self.program;
        // The call spells the item's own name, so an export under another is of no use.
        let has_name = |path: &&PublicPath| path.names.last().is_some_and(|last| last == name);
        let paths = program.public_paths(module, def).iter().filter(has_name);
        let public = paths.min_by_key(|path| (path.names.len(), path.through)).map(|path| path.names.clone());
        let declared = program.module_path(module).map(|path| [path, vec![name.to_owned()]].concat());
        let mut internal =
            public.clone().or(declared).ok_or_else(|| format!("`{name}` is declared inside a function"))?;
        if program[module].krate == program[self.home].krate {
            internal[0] = "crate".into();
        }
        self.is_public &= public.is_some();
        self.imports
            .insert(Import { public: public.map(|path| path.join("::")), internal: internal.join("::") });
        Ok(())
    }

    fn import_std(&mut self, path: String) {
        self.imports.insert(Import { public: Some(path.clone()), internal: path });
    }

    fn import_adt(&mut self, id: AdtId) -> Result<(), String> {
        let adt = &self.program[id];
        if !self.program.is_std(adt.scope.module) {
            return self.import(adt.scope.module, &Def::Adt(id), &adt.name);
        }
        if adt.name == "Ordering" {
            self.import_std("std::cmp::Ordering".into());
        }
        Ok(())
    }

    fn values(&mut self, shapes: &[InputShape]) -> Result<Vec<String>, String> {
        shapes.iter().map(|shape| self.value(shape)).collect()
    }

    fn list(&mut self, shapes: &[InputShape]) -> CallText {
        Ok(self.values(shapes)?.join(", "))
    }

    fn value(&mut self, shape: &InputShape) -> CallText {
        let of = |term: &Term| self.values.value(*term);
        Ok(match shape {
            InputShape::Int(term, ty) => match of(term) {
                bits if ty.bits > 8 && bits == ty.max() => format!("{ty}::MAX"),
                bits if ty.bits > 8 && bits == ty.min() && ty.signed => format!("{ty}::MIN"),
                bits => ty.show(bits),
            },
            InputShape::Bool(term) => (of(term) == 1).to_string(),
            InputShape::Char(term) => format!("{:?}", char::from_u32(of(term) as u32).unwrap_or_default()),
            InputShape::Float => {
                let index = self.next_float;
                self.next_float += self.float_step;
                FLOATS[index % FLOATS.len()].into()
            }
            InputShape::Tuple(parts) if parts.len() == 1 => format!("({},)", self.list(parts)?),
            InputShape::Tuple(parts) => format!("({})", self.list(parts)?),
            InputShape::List { len, items } => format!("[{}]", self.list(&items[..of(len) as usize])?),
            InputShape::Text { len, bytes } => {
                let letter = |byte| {
                    BEYOND_ASCII
                        .get(of(byte) as usize)
                        .filter(|_| self.is_wide)
                        .map_or(of(byte) as u8 as char, |wide| *wide)
                };
                format!("{:?}", bytes[..of(len) as usize].iter().map(letter).collect::<String>())
            }
            InputShape::Wrapped(before, inner, after) => format!("{before}{}{after}", self.value(inner)?),
            InputShape::Default => "Default::default()".into(),
            InputShape::Unwritable(reason) => return Err(reason.to_string()),
            InputShape::Adt { id, tag, variants } => {
                let index = of(tag) as usize;
                self.import_adt(*id)?;
                let literal = self.adt(*id, index, variants[index].as_deref().unwrap_or_default());
                return literal.or_else(|reason| self.constructor(*id).ok_or(reason));
            }
        })
    }

    fn adt(&mut self, id: AdtId, index: usize, shapes: &[InputShape]) -> CallText {
        let (program, adt) = (self.program, &self.program[id]);
        let (variant, module) = (&adt.variants[index], adt.scope.module);
        let fields = self.values(shapes)?;
        let name = match adt.name.as_str() {
            "Option" | "Result" if program.is_std(module) => variant.name.clone(),
            "Range" if program.is_std(module) => return Ok(format!("({})", fields.join(".."))),
            "RangeInclusive" if program.is_std(module) => {
                return Ok(format!("({}..={})", fields[0], fields[1]));
            }
            _ if adt.is_enum => format!("{}::{}", adt.name, variant.name),
            _ => {
                let most = if variant.non_exhaustive { Visibility::Restricted } else { Visibility::Public };
                let least = variant.fields.iter().map(|field| field.exposure.visibility).fold(most, Ord::min);
                if least < program.least_seen(self.home, module) {
                    return Err(format!("`{}` has private fields", adt.name));
                }
                self.is_public &= least == Visibility::Public;
                adt.name.clone()
            }
        };
        Ok(match variant.form {
            FieldForm::Unit => name,
            FieldForm::Tuple => format!("{name}({})", fields.join(", ")),
            FieldForm::Named => {
                let named =
                    zip(&variant.fields, &fields).map(|(field, value)| format!("{}: {value}", field.name));
                format!("{name} {{ {} }}", named.collect::<Vec<_>>().join(", "))
            }
        })
    }

    /// Some value of a type whose fields cannot be written. A run shows whether it serves.
    fn constructor(&self, id: AdtId) -> Option<String> {
        let (program, adt) = (self.program, &self.program[id]);
        let is_for_it = |block: &ImplDef| {
            let syn::Type::Path(ty) = &block.ty else { return false };
            program.resolve(block.scope.module, &ty.path, Namespace::Type) == Some(Def::Adt(id))
        };
        let has_default = adt.derives("Default")
            || program.impls_of("Default").iter().any(|&block| is_for_it(&program[block]));
        has_default.then(|| format!("{}::default()", adt.name))
    }
}

fn chosen(name: &str, inputs: &FreeInputs) -> CallText {
    match inputs.types.iter().find(|chosen| &*chosen.0 == name) {
        Some((_, Ty::Int(ty))) => Ok(ty.to_string()),
        Some((_, Ty::Const(value))) => Ok(value.to_string()),
        _ => Err(format!("no type is known that meets the bounds of `{name}`")),
    }
}

fn turbofish(generics: &syn::Generics, inputs: &FreeInputs) -> CallText {
    let types: Vec<String> =
        parameter_names(generics).map(|name| chosen(&name, inputs)).collect::<Result<_, _>>()?;
    Ok(if types.is_empty() { String::new() } else { format!("::<{}>", types.join(", ")) })
}
