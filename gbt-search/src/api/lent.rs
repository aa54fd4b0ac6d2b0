//! The last resorts for objects that no call gives: those that lie in a public field, and those that are only lent.

use super::types::Types;
use super::{ApiObject, CallParameter, Callable, CallableKind, ObjectId, Type};
use gbt_model::generation::Access;

impl Types<'_> {
    /// Settles the interface, with a way to each such object.
    pub fn settle_with_lent(&mut self) {
        self.api.settle();
        let unmade = Vec::from_iter((0..self.api.objects.len()).map(ObjectId).filter(|id| self.api[*id].depth.is_none()));
        for object in unmade {
            self.take_from_fields(object);
            self.borrow(object);
        }
        self.api.settle();
    }

    fn take_from_fields(&mut self, object: ObjectId) {
        let holds_it = |field: &&Callable| field.kind == CallableKind::Field && field.result == Type::Object(object);
        for field in Vec::from_iter(self.api.callables.iter().filter(holds_it).cloned()) {
            let holder = CallParameter::of("self", field.parameters[0].ty.peeled().clone());
            self.api.add(Callable { kind: CallableKind::Builder, parameters: vec![holder], ..field });
        }
    }

    /// Makes a reference to `object` an object of its own, which all that take such a reference then take too.
    fn borrow(&mut self, object: ObjectId) {
        let is_reference = |ty: &Type| matches!(ty, Type::Reference { to, mutable: false, .. } if **to == Type::Object(object));
        let (arguments, name) = (format!("'_ {}", self.api.rust(&Type::Object(object))), self.api[object].name.clone());
        let ways = [&[][..], &[Access::Some], &[Access::Ok]];
        let lends = |callable: &Callable| {
            let leads_there = |way: &&[Access]| is_reference(way.iter().fold(&callable.result, |ty, access| self.api.inside(ty, *access)));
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
        let takes_it = |callable: &&Callable| callable.is_call() && callable.parameters.iter().any(|parameter| is_reference(&parameter.ty));
        for mut taker in Vec::from_iter(self.api.callables.iter().filter(takes_it).cloned()) {
            taker.parameters.iter_mut().filter(|parameter| is_reference(&parameter.ty)).for_each(|parameter| parameter.ty = lent.clone());
            self.api.callables.push(taker);
        }
    }
}
