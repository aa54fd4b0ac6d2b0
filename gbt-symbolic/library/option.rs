// The interpreter relies on the order of these variants.
#[derive(Default, PartialEq, PartialOrd)]
pub enum Option<T> {
    #[default]
    None,
    Some(T),
}

#[derive(PartialEq, PartialOrd)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool { matches!(self, Some(_)) }
    pub fn is_none(&self) -> bool { !self.is_some() }
    pub fn is_some_and(self, f: _) -> bool { self.map_or(false, f) }
    pub fn is_none_or(self, f: _) -> bool { self.map_or(true, f) }
    pub fn unwrap(self) -> _ { match self { Some(value) => value, None => panic!() } }
    pub fn expect(self, message: _) -> _ { if self.is_none() { intrinsic::show(message); } self.unwrap() }
    pub fn unwrap_or(self, other: _) -> _ { match self { Some(value) => value, None => other } }
    pub fn unwrap_or_else(self, f: _) -> _ { match self { Some(value) => value, None => f() } }
    pub fn unwrap_or_default(self) -> _ { match self { Some(value) => value, None => intrinsic::default_like(intrinsic::payload(self)) } }
    pub fn map(self, f: _) -> _ { match self { Some(value) => Some(f(value)), None => None } }
    pub fn map_or(self, other: _, f: _) -> _ { match self { Some(value) => f(value), None => other } }
    pub fn map_or_else(self, other: _, f: _) -> _ { match self { Some(value) => f(value), None => other() } }
    pub fn and(self, other: _) -> _ { if self.is_some() { other } else { None } }
    pub fn and_then(self, f: _) -> _ { self.map_or(None, f) }
    pub fn or(self, other: _) -> _ { if self.is_some() { self } else { other } }
    pub fn or_else(self, f: _) -> _ { if self.is_some() { self } else { f() } }
    pub fn xor(self, other: _) -> _ { if self.is_none() { other } else if other.is_none() { self } else { None } }
    pub fn filter(self, f: _) -> _ { if self.is_some_and(|value| f(&value)) { self } else { None } }
    pub fn zip(self, other: _) -> _ { Some((self?, other?)) }
    pub fn flatten(self) -> _ { self? }
    pub fn ok_or(self, error: _) -> _ { self.map_or(Err(error), Ok) }
    pub fn ok_or_else(self, f: _) -> _ { self.map_or_else(|| Err(f()), Ok) }
    pub fn copied(self) -> _ { self.as_deref() }
    pub fn cloned(self) -> _ { self.map(|value| value.clone()) }
    pub fn as_ref(&self) -> _ { self }
    pub fn as_deref(&self) -> _ { match self { Some(value) => Some(&value), None => None } }
    pub fn as_mut(&mut self) -> _ { match self { Some(value) => Some(value), None => None } }
    pub fn as_deref_mut(&mut self) -> _ { self.as_mut().map(|value| intrinsic::reborrow(value)) }
    pub fn take(&mut self) -> _ { mem::replace(self, None) }
    pub fn take_if(&mut self, f: _) -> _ { if self.as_mut().is_some_and(f) { self.take() } else { None } }
    pub fn replace(&mut self, value: _) -> _ { mem::replace(self, Some(value)) }
    pub fn get_or_insert(&mut self, value: _) -> _ { self.get_or_insert_with(|| value) }
    pub fn iter(&self) -> _ { Once { item: self } }
    pub fn iter_mut(&mut self) -> _ { Once { item: self.as_mut() } }

    pub fn insert(&mut self, value: _) -> _ {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    pub fn get_or_insert_with(&mut self, f: _) -> _ {
        if self.is_none() {
            *self = Some(f());
        }
        self.as_mut().unwrap()
    }
}

impl<T> IntoIterator for Option<T> {
    fn into_iter(self) -> _ { self.iter() }
}

impl<T> IntoIterator for &mut Option<T> {
    fn into_iter(self) -> _ { self.iter_mut() }
}

impl<T, E> Result<T, E> {
    pub fn is_ok(&self) -> bool { matches!(self, Ok(_)) }
    pub fn is_err(&self) -> bool { !self.is_ok() }
    pub fn ok(self) -> _ { match self { Ok(value) => Some(value), Err(_) => None } }
    pub fn err(self) -> _ { match self { Ok(_) => None, Err(error) => Some(error) } }
    pub fn is_ok_and(self, f: _) -> bool { self.ok().is_some_and(f) }
    pub fn is_err_and(self, f: _) -> bool { self.err().is_some_and(f) }
    pub fn unwrap(self) -> _ { match self { Ok(value) => value, Err(error) => { intrinsic::show(error); panic!() } } }
    pub fn expect(self, message: _) -> _ { if self.is_err() { intrinsic::show(message); } self.unwrap() }
    pub fn unwrap_err(self) -> _ { match self { Ok(value) => { intrinsic::show(value); panic!() } Err(error) => error } }
    pub fn unwrap_or(self, other: _) -> _ { self.ok().unwrap_or(other) }
    pub fn unwrap_or_else(self, f: _) -> _ { match self { Ok(value) => value, Err(error) => f(error) } }
    pub fn unwrap_or_default(self) -> _ { self.ok().unwrap_or_default() }
    pub fn map(self, f: _) -> _ { self.and_then(|value| Ok(f(value))) }
    pub fn map_err(self, f: _) -> _ { self.or_else(|error| Err(f(error))) }
    pub fn map_or(self, other: _, f: _) -> _ { self.ok().map_or(other, f) }
    pub fn and(self, other: _) -> _ { self.and_then(|_| other) }
    pub fn and_then(self, f: _) -> _ { match self { Ok(value) => f(value), Err(error) => Err(error) } }
    pub fn or(self, other: _) -> _ { self.or_else(|_| other) }
    pub fn or_else(self, f: _) -> _ { match self { Ok(value) => Ok(value), Err(error) => f(error) } }
    pub fn as_ref(&self) -> _ { self }
    pub fn as_mut(&mut self) -> _ { match self { Ok(value) => Ok(value), Err(error) => Err(error) } }
}

impl<T, E> IntoIterator for Result<T, E> {
    fn into_iter(self) -> _ { self.ok().iter() }
}

