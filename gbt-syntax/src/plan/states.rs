//! What is sampled of a call: its parameters, its points and its result.

use super::{
    Action, Afterwards, CoveragePlanner, Observed, ParameterName, SampledParameter, SampledResult, Spared,
};
use crate::attributes::expects;
use crate::shared_attributes;
use crate::{
    TypeParts, block_range, bound_names, expr_range, first_offset, has_attribute, mentions, parameter_type,
    range_of,
};
use gbt_model::{Point, PointId, Slot};
use syn::{Expr, FnArg, GenericArgument, Pat, PathArguments, ReceiverKind, ReturnType, Signature, Type};

impl<'a> CoveragePlanner<'a> {
    /// Adds the probe that samples calls, if the signature allows, and returns its index.
    pub(super) fn start_observing(&mut self, slot: Slot, spared: &Spared) -> Option<usize> {
        let start = first_offset(&self.function.body);
        let spared = match spared {
            Spared::Parameters(spared) => spared,
            Spared::Call(culprit) => {
                self.probe(start..start, Action::Unobservable(slot, culprit.clone()));
                return None;
            }
        };
        let signature = self.function.signature.as_ref()?;
        let output = match &signature.output {
            ReturnType::Type(_, output) if !matches!(&**output, Type::Tuple(tuple) if tuple.elems.is_empty()) => {
                Some(&**output)
            }
            _ => None,
        };
        let unnameable =
            output.filter(|output| matches!(output, Type::Never(_)) || mentions(output, &["impl"]));
        if let Some(culprit) = unnameable.map(range_of) {
            self.probe(start..start, Action::Unobservable(slot, culprit));
            return None;
        }
        let returns = match output {
            Some(output) => SampledResult::Type(range_of(output)),
            None if self.function.is_async => SampledResult::NothingOrCancelled,
            None => SampledResult::Nothing,
        };
        (self.scope.observes, self.scope.sees_returns) = (true, returns != SampledResult::Nothing);
        let parameters = (0..)
            .zip(&signature.inputs)
            .flat_map(|(index, input)| match spared.contains(&index) {
                true => vec![unread(input)],
                false => self.parameters(index, signature, input),
            })
            .collect();
        if let Some(name) = self.formatter() {
            self.probe(start..start, Action::Formatting(slot, name.span().byte_range()));
        }
        let probe =
            self.probe(start..start, Action::Observe(Observed { slot, returns, points: 0, parameters }));
        if self.scope.sees_returns {
            self.probe(start..start, Action::Body { end: false });
        }
        Some(probe)
    }

    pub(super) fn finish_observing(&mut self, probe: usize) {
        if let Action::Observe(observed) = &mut self.plan.probes[probe].action {
            observed.points = self.plan.map.points.as_ref().map_or(0, Vec::len) as u32;
        }
        if self.scope.sees_returns {
            let end = block_range(&self.function.body).end - 1;
            self.probe(end..end, Action::Body { end: true });
            if self.formatter().is_some() {
                self.probe(end..end, Action::FormattingEnd);
            }
        }
    }

    /// The function's `Formatter`, if its body does the same inside a closure that gets another.
    fn formatter(&self) -> Option<&'a syn::Ident> {
        let (function, signature) = (self.function, self.function.signature.as_ref()?);
        let is_borrowed = |input: &FnArg| match input {
            FnArg::Receiver(receiver) => matches!(receiver.kind, ReceiverKind::Reference(_, _, None)),
            FnArg::Typed(typed) => {
                matches!(ungrouped(&typed.ty), Type::Reference(_)) && typed.attrs.is_empty()
            }
        };
        let ReturnType::Type(_, output) = &signature.output else { return None };
        let Type::Path(output) = ungrouped(output) else { return None };
        let last = output.path.segments.last()?;
        let is_plain = last.ident == "Result"
            && is_of_unit(&last.arguments)
            && signature.inputs.iter().all(is_borrowed)
            && !function.is_async
            && !has_attribute(&function.attrs, &["track_caller"]);
        signature.inputs.iter().find_map(formatter).filter(|_| is_plain)
    }

    /// Makes `expr` a point, unless states are not recorded here or it is a constant, which may be promoted.
    pub(super) fn point(&mut self, expr: &Expr) -> Option<PointId> {
        let span = (self.scope.observes && varies(expr)).then(|| self.span(expr_range(expr)))?;
        let points = self.plan.map.points.as_mut()?;
        points.push(Point { id: PointId::at(points.len()), span });
        points.last().map(|point| point.id)
    }

    /// Whether the target of the `&mut` parameter `input` can be read when the function has returned. Unsafe code
    /// may have left it invalid, and a lifetime that is named or returned lets other code hold it.
    fn can_watch(&self, signature: &Signature, input: &FnArg) -> bool {
        let is_plain = match input {
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(_, lifetime, _) => lifetime.is_none(),
                ReceiverKind::Typed(_, ty) => is_elided(ty),
                _ => false,
            },
            FnArg::Typed(typed) => is_elided(&typed.ty) && matches!(*typed.pat, Pat::Ident(_) | Pat::Wild(_)),
        };
        let returns_mutable = mentions(&signature.output, &["mut"]);
        is_plain
            && !returns_mutable
            && !mentions(signature, &["unsafe"])
            && !mentions(&self.function.body, &["unsafe"])
    }

    fn parameters(&mut self, index: u32, signature: &Signature, input: &FnArg) -> Vec<SampledParameter> {
        let (attrs, names) = match input {
            FnArg::Receiver(receiver) => {
                (&receiver.attrs, vec![ParameterName::Written(receiver.self_token.span.byte_range())])
            }
            FnArg::Typed(typed) if matches!(*typed.pat, Pat::Wild(_)) => {
                self.probe(range_of(&typed.pat), Action::Name(index));
                (&typed.attrs, vec![ParameterName::Given(index)])
            }
            FnArg::Typed(typed) => {
                let names = bound_names(&typed.pat).into_iter().map(|name| name.span().byte_range());
                (&typed.attrs, names.map(ParameterName::Written).collect())
            }
        };
        // Reading a parameter would silence a warning that the user expects.
        if expects(attrs, "unused_variables") || expects(&self.function.attrs, "unused_variables") {
            return Vec::new();
        }
        let afterwards = match is_mutable(input) {
            false => Afterwards::Nothing,
            true if self.can_watch(signature, input) => Afterwards::Watched,
            true => Afterwards::Lost,
        };
        let parameter = |name| SampledParameter { name, attrs: shared_attributes(attrs), afterwards };
        names.into_iter().map(parameter).collect()
    }
}

/// Stands for a parameter that the sample only names as unseen.
fn unread(input: &FnArg) -> SampledParameter {
    let (attrs, subject) = match input {
        FnArg::Receiver(receiver) => (&receiver.attrs, receiver.self_token.span.byte_range()),
        FnArg::Typed(typed) => match ungrouped(&typed.ty) {
            Type::Reference(reference) => (&typed.attrs, range_of(&reference.elem)),
            ty => (&typed.attrs, range_of(ty)),
        },
    };
    let afterwards = if is_mutable(input) { Afterwards::Lost } else { Afterwards::Nothing };
    SampledParameter { name: ParameterName::Unread(subject), attrs: shared_attributes(attrs), afterwards }
}

fn is_mutable(input: &FnArg) -> bool {
    matches!(ungrouped(&parameter_type(input)), Type::Reference(reference) if reference.mutability.is_some())
}

/// Whether a `Result` with these `arguments` is `fmt::Result` or `Result<(), E>`.
fn is_of_unit(arguments: &PathArguments) -> bool {
    let PathArguments::AngleBracketed(list) = arguments else { return arguments.is_empty() };
    list.args.len() > 1
        && matches!(&list.args[0], GenericArgument::Type(Type::Tuple(unit)) if unit.elems.is_empty())
}

fn is_elided(reference: &Type) -> bool {
    matches!(ungrouped(reference), Type::Reference(borrow) if borrow.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident == "_"))
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// Whether `expr` surely depends on something that is not a constant: a variable, going by its case, or a method.
fn varies(expr: &Expr) -> bool {
    match expr {
        Expr::Path(path) => path.path.get_ident().is_some_and(|name| {
            !crate::is_metavariable(name)
                && !name.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
        }),
        Expr::Binary(binary) => varies(&binary.right) || varies(&binary.left),
        Expr::Index(index) => varies(&index.expr) || varies(&index.index),
        Expr::Call(call) => call.args.iter().any(varies),
        Expr::Tuple(tuple) => tuple.elems.iter().any(varies),
        Expr::Array(array) => array.elems.iter().any(varies),
        Expr::Struct(record) => record.fields.iter().any(|field| varies(&field.expr)),
        Expr::Unary(unary) => varies(&unary.expr),
        Expr::Paren(paren) => varies(&paren.expr),
        Expr::Cast(cast) => varies(&cast.expr),
        Expr::Reference(reference) => varies(&reference.expr),
        Expr::Field(access) => varies(&access.base),
        Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_) | Expr::If(_) | Expr::Match(_) => true,
        _ => false,
    }
}

/// The name of a parameter of type `&mut Formatter`.
pub fn formatter(input: &FnArg) -> Option<&syn::Ident> {
    let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
    let (Pat::Ident(name), Type::Reference(reference)) = (&**pat, &**ty) else { return None };
    let Type::Path(target) = &*reference.elem else { return None };
    let last = target.path.segments.last().filter(|_| reference.mutability.is_some())?;
    // The stand-in lives only as long as the call, so the signature must name no lifetime.
    (last.ident == "Formatter" && !TypeParts::of(ty).named_lifetime && name.mutability.is_none())
        .then_some(&name.ident)
}
