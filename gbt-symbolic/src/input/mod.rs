//! A function's arguments as symbolic values, and a model of them as Rust source.

mod render;

use std::rc::Rc;

use gbt_program::syntax::{identifiers, parameter_names};
use gbt_program::{AdtId, Container, FnId};
use syn::FnArg;

use crate::machine::Machine;
use crate::term::Term;
use crate::ty::{Bindings, IntTy, Ty};
use crate::value::{AdtValue, Seq, SymValue, TAG_BITS};
use crate::{Limit, Unmodelled};

pub use render::{Home, Import, SolvedInput};

/// Recursive types lose levels until an input has no more parts than this.
const MAX_PARTS: usize = 4000;

/// An array that is longer than this is unknown.
const MAX_ARRAY: u128 = 512;

/// A type parameter that has only these bounds is taken to be `i32`.
const BOUNDS_OF_I32: &str = "Clone Copy Debug Default Display Eq Hash Ord PartialEq PartialOrd Send Sized Sync \
                             State std core cmp fmt hash marker gbt static ?";

/// How a value is written, given a model.
pub(crate) enum InputShape {
    Int(Term, IntTy),
    Bool(Term),
    Char(Term),
    Float,
    Tuple(Vec<InputShape>),
    Adt {
        id: AdtId,
        tag: Term,
        variants: Vec<Option<Vec<InputShape>>>,
    },
    List {
        len: Term,
        items: Vec<InputShape>,
    },
    Text {
        len: Term,
        bytes: Vec<Term>,
    },
    Wrapped(String, Box<InputShape>, &'static str),
    /// A value of a type that is not modelled. It may or may not lead where the model does.
    Default,
    /// A value of the named type, which cannot be written.
    Unwritable(Rc<str>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScalarRole {
    Number(IntTy),
    Character,
    Length,
    /// A `bool`, or the tag of an enum.
    Choice,
}

/// A variable of the input.
pub(crate) struct InputScalar {
    pub var: Term,
    /// The term that the program sees.
    pub term: Term,
    pub role: ScalarRole,
    /// The Rust expression for it, such as `v[2].key`.
    pub name: String,
}

pub(crate) struct FreeInputs {
    pub function: FnId,
    pub arguments: Vec<SymValue>,
    pub types: Bindings,
    pub scalars: Vec<InputScalar>,
    pub limits: Vec<Limit>,
    /// The types of what the caller has after the call: the result, and the targets of `&mut` arguments.
    pub outputs: Vec<Ty>,
    shapes: Vec<InputShape>,
}

struct InputBuilder<'m, 'p> {
    machine: &'m mut Machine<'p>,
    inputs: FreeInputs,
    depth: usize,
    /// The user's types that are being built, outermost first.
    open: Vec<AdtId>,
    parts: usize,
    /// Whether the argument that is being built stays the caller's.
    is_borrowed: bool,
    /// What every valid value satisfies.
    validity: Vec<Term>,
}

impl FreeInputs {
    /// Makes free arguments for a function, and puts the machine on the paths where they are valid.
    pub fn new(machine: &mut Machine, function: FnId) -> FreeInputs {
        let mut depth = machine.options.bound;
        loop {
            let inputs = FreeInputs {
                function,
                arguments: Vec::new(),
                types: Vec::new(),
                scalars: Vec::new(),
                limits: Vec::new(),
                outputs: Vec::new(),
                shapes: Vec::new(),
            };
            let mut builder = InputBuilder {
                machine,
                inputs,
                depth,
                open: Vec::new(),
                parts: 0,
                is_borrowed: false,
                validity: Vec::new(),
            };
            builder.arguments();
            if builder.parts <= MAX_PARTS || depth <= 1 {
                let valid = builder.machine.terms.all(builder.validity);
                // A fresh variable can always be valid.
                let _ = builder.machine.require(valid);
                return builder.inputs;
            }
            depth = if depth > 16 { 16 } else { depth - 1 };
        }
    }
}

impl InputBuilder<'_, '_> {
    fn arguments(&mut self) {
        let program = self.machine.program;
        let function = &program[self.inputs.function];
        let mut self_type = Ty::Opaque("Self".into());
        if let Some(Container::Impl(id)) = function.scope.owner {
            self.choose_generics(&program[id].generics);
            self_type = self.machine.resolve_type(&program[id].ty, &program[id].scope);
        }
        self.choose_generics(&function.signature.generics);
        // Where a constant lies is the compiler's choice.
        if let syn::ReturnType::Type(_, written) = &function.signature.output
            && !matches!(&**written, syn::Type::Reference(to) if to.lifetime.as_ref().is_some_and(|life| life.ident == "static"))
        {
            let bindings = [("Self".into(), self_type.clone())].into();
            self.inputs
                .outputs
                .push(self.machine.resolve_type(written, &function.scope).substitute(&bindings));
        }
        for input in &function.signature.inputs {
            let (name, ty) = match input {
                FnArg::Typed(typed) => {
                    let name = match &*typed.pat {
                        syn::Pat::Ident(name) => name.ident.to_string(),
                        _ => format!("argument{}", self.inputs.arguments.len() + 1),
                    };
                    (name, self.machine.resolve_type(&typed.ty, &function.scope))
                }
                FnArg::Receiver(receiver) => {
                    let ty = match &receiver.kind {
                        syn::ReceiverKind::Reference(_, _, Some(_)) => Ty::Mut(self_type.clone().into()),
                        syn::ReceiverKind::Reference(..) => Ty::Ref(self_type.clone().into()),
                        syn::ReceiverKind::Typed(_, ty) => self.machine.resolve_type(ty, &function.scope),
                        _ => self_type.clone(),
                    };
                    ("self".into(), ty)
                }
            };
            let ty = ty.substitute(&self.inputs.types);
            if let Ty::Mut(target) = &ty {
                self.inputs.outputs.push(Ty::clone(target));
            }
            self.is_borrowed = matches!(ty, Ty::Ref(_) | Ty::Mut(_));
            let (value, shape) =
                self.value(&ty, &name).unwrap_or_else(|| self.unknown(&ty, "a type without values", &name));
            self.inputs.arguments.push(value);
            self.inputs.shapes.push(shape);
        }
    }

    fn choose_generics(&mut self, generics: &syn::Generics) {
        let (all, bound): (Vec<String>, _) =
            (parameter_names(generics).collect(), self.machine.options.bound);
        let mut bounds = identifiers(&generics.where_clause);
        generics.type_params().for_each(|parameter| bounds.extend(identifiers(&parameter.bounds)));
        let are_plain = bounds.iter().all(|word| {
            word == "where" || all.contains(word) || BOUNDS_OF_I32.split(' ').any(|known| known == word)
        });
        for name in all {
            let (ty, shown) = match generics.const_params().any(|parameter| parameter.ident == name) {
                _ if self.machine.options.unbounded => (Ty::Opaque(name.as_str().into()), None),
                true => (Ty::Const(bound as u128), Some(bound.to_string())),
                false if are_plain => (Ty::Int(IntTy::I32), Some("i32".to_owned())),
                false => (Ty::Opaque(name.as_str().into()), None),
            };
            self.inputs.types.push((name.as_str().into(), ty));
            self.inputs.limits.extend(shown.map(|shown| Limit::Generic(name, shown)));
        }
    }

    fn limit(&mut self, limit: Limit) {
        if !self.inputs.limits.contains(&limit) {
            self.inputs.limits.push(limit);
        }
    }

    fn scalar(&mut self, (term, var): (Term, Term), role: ScalarRole, name: &str) -> Term {
        self.inputs.scalars.push(InputScalar { var, term, role, name: name.to_owned() });
        term
    }

    fn var(&mut self, width: u32, role: ScalarRole, name: &str) -> Term {
        let var = self.machine.terms.var(width);
        self.scalar((var, var), role, name)
    }

    fn length(&mut self, max: usize, name: &str) -> Term {
        self.limit(Limit::Length(self.machine.options.bound));
        let length = self.machine.terms.var_up_to(max as u128, IntTy::USIZE.bits);
        self.scalar(length, ScalarRole::Length, &format!("{name}.len()"))
    }

    /// A free value of a type, or `None` if every value would be too deep.
    fn value(&mut self, ty: &Ty, name: &str) -> Option<(SymValue, InputShape)> {
        let wrapped = |before: &str, (value, shape), after| {
            (value, InputShape::Wrapped(before.into(), Box::new(shape), after))
        };
        self.parts += 1;
        Some(match ty {
            _ if self.parts > MAX_PARTS => self.unknown(ty, "a very large type", name),
            Ty::Str | Ty::String | Ty::Slice(_) | Ty::Vec(_) if self.machine.options.unbounded => {
                self.any_sequence(ty, name)
            }
            Ty::Ref(inner) | Ty::Boxed(_, inner) if self.machine.options.unbounded && **inner == Ty::Str => {
                self.any_sequence(ty, name)
            }
            Ty::Adt(id, _)
                if self.machine.options.unbounded
                    && self.open.contains(id)
                    && !self.machine.program.is_std(self.machine.program[*id].scope.module) =>
            {
                self.unknown(ty, "a recursive type", name)
            }
            &Ty::Int(ty) => {
                let term = self.var(ty.bits, ScalarRole::Number(ty), name);
                (SymValue::int(term, ty), InputShape::Int(term, ty))
            }
            Ty::Bool => {
                let term = self.var(1, ScalarRole::Choice, name);
                (SymValue::Bool(term), InputShape::Bool(term))
            }
            Ty::Char => self.character(name),
            Ty::Str => self.text(name),
            Ty::String => wrapped("String::from(", self.text(name), ")"),
            Ty::Ref(inner) if **inner == Ty::Str => self.text(name),
            Ty::Boxed(path, inner) if **inner == Ty::Str => {
                wrapped(&format!("{path}::from("), self.text(name), ")")
            }
            Ty::Ref(inner) => wrapped("&", self.value(inner, name)?, ""),
            Ty::Boxed(path, inner) => wrapped(&format!("{path}::new("), self.value(inner, name)?, ")"),
            Ty::Mut(inner) if **inner != Ty::Str => {
                let (value, shape) = self.value(inner, name)?;
                wrapped("&mut ", (self.machine.borrow_temporary(value), shape), "")
            }
            Ty::Tuple(types) => {
                let (values, shapes) =
                    self.all(types.iter().enumerate().map(|(index, ty)| (ty, format!("{name}.{index}"))))?;
                (SymValue::Tuple(values.into()), InputShape::Tuple(shapes))
            }
            Ty::Array(element, length) if let Ty::Const(length @ 0..=MAX_ARRAY) = **length => {
                self.list(element, Some(length as usize), name)?
            }
            Ty::Slice(element) => self.list(element, None, name)?,
            Ty::Vec(element) => wrapped("vec!", self.list(element, None, name)?, ""),
            Ty::Adt(id, arguments) => self.adt(*id, arguments, name)?,
            Ty::Float => (self.unknown(ty, "a floating-point type", name).0, InputShape::Float),
            Ty::Opaque(path) => {
                let (value, shape) =
                    self.unknown(ty, &format!("the type `{}`", path.trim_start_matches("std::")), name);
                (value, if has_default(path) { InputShape::Default } else { shape })
            }
            _ => self.unknown(ty, "a type that is not modelled", name),
        })
    }

    fn all<'t>(
        &mut self,
        parts: impl Iterator<Item = (&'t Ty, String)>,
    ) -> Option<(Vec<SymValue>, Vec<InputShape>)> {
        parts.map(|(ty, name)| self.value(ty, &name)).collect()
    }

    fn unknown(&mut self, ty: &Ty, what: &str, name: &str) -> (SymValue, InputShape) {
        let program = self.machine.program;
        let function = &program[self.inputs.function];
        let construct = format!("{what} of `{}`", name.split(['.', '[']).next().unwrap_or(name));
        let cause = self.machine.cause_at(Unmodelled {
            construct,
            file: program[function.scope.file].path.clone(),
            line: function.span.start.line,
        });
        let unknown = self.machine.fresh(cause);
        let value =
            if *ty == Ty::Float { self.machine.of_type(unknown, ty) } else { SymValue::Unknown(unknown) };
        (value, InputShape::Unwritable(format!("`{name}` has {what}").into()))
    }

    /// A sequence of which only the length is known, and that can be any.
    fn any_sequence(&mut self, ty: &Ty, name: &str) -> (SymValue, InputShape) {
        let (value, shape) = self.unknown(ty, "a sequence of any length", name);
        if let SymValue::Unknown(unknown) = value {
            let len = self.machine.terms.var(IntTy::USIZE.bits);
            self.machine.lengths.insert(unknown.id, len);
        }
        (value, shape)
    }

    fn character(&mut self, name: &str) -> (SymValue, InputShape) {
        let terms = self.machine.terms;
        let var = terms.var(21);
        let term = self.scalar((terms.resize(var, 32), var), ScalarRole::Character, name);
        let below = |limit| terms.ult(var, terms.constant(limit, 21));
        self.validity.push(terms.or(below(0xd800), terms.and(terms.not(below(0xe000)), below(0x11_0000))));
        (SymValue::Char(term), InputShape::Char(term))
    }

    fn text(&mut self, name: &str) -> (SymValue, InputShape) {
        let bound = self.machine.options.bound;
        let len = self.length(bound, name);
        self.limit(Limit::Ascii);
        let byte = |index| {
            let ascii = self.machine.terms.var_up_to(127, 8);
            self.scalar(ascii, ScalarRole::Character, &format!("{name}[{index}]"))
        };
        let bytes: Vec<Term> = (0..bound).map(byte).collect();
        let items = bytes.iter().map(|&byte| SymValue::int(byte, IntTy::U8)).collect();
        (Seq { len, items, is_text: true, element: None }.into(), InputShape::Text { len, bytes })
    }

    fn list(&mut self, element: &Ty, fixed: Option<usize>, name: &str) -> Option<(SymValue, InputShape)> {
        let count = fixed.unwrap_or(self.machine.options.bound);
        let parts = self.all((0..count).map(|index| (element, format!("{name}[{index}]"))));
        let (items, shapes) = if fixed.is_some() { parts? } else { parts.unwrap_or_default() };
        let len = if fixed.is_some() { self.machine.size(count) } else { self.length(items.len(), name) };
        let seq = Seq { len, items, is_text: false, element: Some(element.clone()) };
        Some((seq.into(), InputShape::List { len, items: shapes }))
    }

    fn adt(&mut self, id: AdtId, arguments: &[Ty], name: &str) -> Option<(SymValue, InputShape)> {
        let (program, terms) = (self.machine.program, self.machine.terms);
        let (adt, is_std) = (&program[id], program.is_std(program[id].scope.module));
        // An enum takes one more level for its leaves.
        if !is_std
            && self.open.iter().filter(|&&open| open == id).count() >= self.depth + usize::from(adt.is_enum)
        {
            self.limit(Limit::Depth(self.depth));
            return None;
        }
        if !is_std && !self.is_borrowed && self.machine.implements(id, "Drop") {
            let (file, line) = (
                program[program[self.inputs.function].scope.file].path.clone(),
                program[self.inputs.function].span.start.line,
            );
            let cause = self.machine.cause_at(Unmodelled {
                construct: format!("the destructor of `{}`", adt.name),
                file,
                line,
            });
            self.machine.record.skipped.get_or_insert(cause);
        }
        self.open.push(id);
        let built: Vec<_> = (adt.variants.iter().enumerate())
            .map(|(index, variant)| {
                let types = self.machine.field_types(id, index, arguments);
                let prefix = if adt.is_enum { format!("{name}.{}", variant.name) } else { name.to_owned() };
                let names = variant.fields.iter().map(|field| format!("{prefix}.{}", field.name));
                self.all(types.iter().zip(names))
            })
            .collect();
        self.open.pop();
        let possible: Vec<usize> = (0..built.len()).filter(|&index| built[index].is_some()).collect();
        let number = |index: usize| terms.constant(index as u128, TAG_BITS);
        let mut tag = number(*possible.last()?);
        if possible.len() > 1 {
            let (choice, var) = terms.var_up_to(possible.len() as u128 - 1, TAG_BITS);
            let choose = |rest, (place, &index): (usize, &usize)| {
                terms.ite(terms.is(choice, place as u128), number(index), rest)
            };
            tag = if possible.len() == built.len() {
                choice
            } else {
                possible.iter().enumerate().fold(tag, choose)
            };
            self.scalar((tag, var), ScalarRole::Choice, &format!("variant({name})"));
        }
        let (values, shapes): (Vec<Option<Vec<SymValue>>>, _) = built.into_iter().map(Option::unzip).unzip();
        let variants = values.into_iter().map(|fields| fields.map(Rc::from)).collect();
        Some((AdtValue { id, tag, variants }.into(), InputShape::Adt { id, tag, variants: shapes }))
    }
}

fn has_default(path: &str) -> bool {
    const NAMES: &str =
        "BTreeMap BTreeSet BinaryHeap Duration HashMap HashSet LinkedList PathBuf PhantomData VecDeque";
    path.starts_with("std::") && NAMES.split(' ').any(|name| path.rsplit("::").next() == Some(name))
}
