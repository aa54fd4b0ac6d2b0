//! What one object has of another: a public field, a reference that it lends, or a handle through which it is changed.

use super::template::{self, Hole, OWNER};
use super::types::Types;
use super::{ApiObject, CallParameter, Callable, CallableId, CallableKind, ObjectId, ObjectKind, Type};
use gbt_model::generation::Access;

impl Types<'_> {
    /// Settles the interface, with a way to each such object.
    pub fn settle_with_lent(&mut self) {
        self.api.settle();
        let unmade = Vec::from_iter(
            (0..self.api.objects.len()).map(ObjectId).filter(|id| self.api[*id].depth.is_none()),
        );
        for object in unmade {
            self.take_from_fields(object);
            self.borrow(object);
        }
        self.api.ids().for_each(|id| self.add_loans(id));
        self.api.settle();
    }

    /// If `lender` gives a handle that borrows its receiver, as a transaction does, using one up is a step on that receiver.
    fn add_loans(&mut self, lender: CallableId) {
        let lender = self.api[lender].clone();
        let Some(owner) = lender.receiver().filter(|_| lender.is_target()) else { return };
        for (handle, way) in
            lender.makes.iter().filter(|(handle, way)| *handle != owner && !way.contains(&Access::Cloned))
        {
            let methods = || self.api[*handle].methods.iter().map(|method| &self.api[*method]);
            let is_exclusive = self.api[*handle].lacks_clone || self.api[*handle].kind == ObjectKind::Other;
            let is_handle =
                is_exclusive && self.api[*handle].borrows && methods().any(|method| method.may_change(0));
            if !is_handle || methods().any(|method| method.name == "next") {
                continue;
            }
            let (kind, objects) = (ObjectKind::Loan { owner, handle: *handle }, &mut self.api.objects);
            let loan = ObjectId(objects.iter().position(|known| known.kind == kind).unwrap_or_else(|| {
                objects.push(ApiObject { kind, ..objects[handle.0].clone() });
                objects.len() - 1
            }));
            let template = template::fill(&lender.template, |index, hole| match (index, hole) {
                (0, Hole::Receiver) => OWNER.to_owned(),
                (0, Hole::Argument) => format!("{}{OWNER}", template::borrow(lender.changes_receiver())),
                _ => format!("{}{}", if hole == Hole::Receiver { '@' } else { '$' }, index - 1),
            });
            let (parameters, makes) = (lender.parameters[1..].to_vec(), vec![(loan, way.clone())]);
            self.api.callables.push(Callable {
                kind: CallableKind::Builder,
                template,
                parameters,
                makes,
                ..lender.clone()
            });
            let parameters =
                vec![lender.parameters[0].clone(), CallParameter::of("handle", Type::Object(loan))];
            let step = Callable::new(
                CallableKind::Builder,
                &lender.name,
                "drop($1)".into(),
                parameters,
                Type::Tuple(Vec::new()),
            );
            self.api.add(Callable { writes_through: true, ..step });
        }
    }

    fn take_from_fields(&mut self, object: ObjectId) {
        let holds_it =
            |field: &&Callable| field.kind == CallableKind::Field && field.result == Type::Object(object);
        for field in Vec::from_iter(self.api.callables.iter().filter(holds_it).cloned()) {
            let holder = CallParameter::of("self", field.parameters[0].ty.peeled().clone());
            self.api.add(Callable { kind: CallableKind::Builder, parameters: vec![holder], ..field });
        }
    }

    /// Makes a reference to `object` an object of its own, which all that take such a reference then take too.
    fn borrow(&mut self, object: ObjectId) {
        let is_reference = |ty: &Type| matches!(ty, Type::Reference { to, mutable: false, .. } if **to == Type::Object(object));
        let (arguments, name) =
            (format!("'_ {}", self.api.rust(&Type::Object(object))), self.api[object].name.clone());
        let ways = [&[][..], &[Access::Some], &[Access::Ok]];
        let lends = |callable: &Callable| {
            let leads_there = |way: &&[Access]| {
                is_reference(way.iter().fold(&callable.result, |ty, access| self.api.inside(ty, *access)))
            };
            ways.into_iter().find(leads_there).filter(|_| callable.is_call())
        };
        let lenders = Vec::from_iter(self.api.ids().filter_map(|id| Some((id, lends(&self.api[id])?))));
        if lenders.is_empty() {
            return;
        }
        let (lent, _) = self.intern(ApiObject { path: "&".into(), arguments, name, ..ApiObject::default() });
        for (lender, way) in lenders {
            self.api.callables[lender.0].makes.extend(lent.object().map(|lent| (lent, way.to_vec())));
        }
        let takes_it = |callable: &&Callable| {
            callable.is_call() && callable.parameters.iter().any(|parameter| is_reference(&parameter.ty))
        };
        for mut taker in Vec::from_iter(self.api.callables.iter().filter(takes_it).cloned()) {
            taker
                .parameters
                .iter_mut()
                .filter(|parameter| is_reference(&parameter.ty))
                .for_each(|parameter| parameter.ty = lent.clone());
            self.api.callables.push(taker);
        }
    }
}
