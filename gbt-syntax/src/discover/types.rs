//! Finding the structs and enums of a file, so that each can be given a `State`.

use super::OwnType;
use super::finder::ItemFinder;
use super::template::{is_punct, is_word, repeater};
use crate::attributes::asks_skip;
use crate::{SourceFile, range_of};
use gbt_model::SkipReason;
use proc_macro2::{Delimiter, TokenTree};
use syn::{Attribute, Field, Ident, Visibility};

impl SourceFile {
    /// The offset after the attributes of each field of `own` that an attribute or a comment leaves out.
    pub fn skipped_fields(&self, own: &OwnType) -> Vec<usize> {
        let is_excluded =
            |head| self.excluded.iter().any(|span| span.contains(self.source.span(head..head + 1).start));
        own.fields.iter().filter(|(head, skip)| *skip || is_excluded(*head)).map(|(head, _)| *head).collect()
    }
}

impl ItemFinder<'_> {
    /// Records a type that starts with `visibility`, or else with the keyword at `keyword`.
    pub(super) fn parsed_type<'f>(
        &mut self,
        attrs: &[Attribute],
        (visibility, keyword, name): (&Visibility, proc_macro2::Span, &Ident),
        fields: impl Iterator<Item = &'f Field>,
    ) {
        let is_inherited = matches!(visibility, Visibility::Inherited);
        let head = if is_inherited { keyword.byte_range().start } else { range_of(visibility).start };
        let mut own = self.own_type(name.to_string(), head, attrs);
        for field in fields {
            let bare = Field { attrs: Vec::new(), ..field.clone() };
            own.fields.push((range_of(&bare).start, asks_skip(&field.attrs)));
        }
        self.under(attrs, |finder| finder.add_type(own));
    }

    /// Records the type that these tokens of a macro define, if they do.
    pub(super) fn scan_type(&mut self, attrs: &[Attribute], head: &[TokenTree]) {
        let is_keyword = |token: &TokenTree| is_word(token, "struct") || is_word(token, "enum");
        let Some(keyword) = head.iter().position(is_keyword) else { return };
        let (Some(start), Some(name)) = (visibility_start(&head[..keyword]), head.get(keyword + 1)) else {
            return;
        };
        let own = self.own_type(name.to_string(), head[start].span().byte_range().start, attrs);
        self.add_type(own);
    }

    fn own_type(&self, name: String, head: usize, attrs: &[Attribute]) -> OwnType {
        OwnType {
            name,
            head,
            fields: Vec::new(),
            site: self.scope.type_site.clone(),
            annotated: false,
            is_seen: attrs.iter().any(|attr| attr.path().is_ident("gbt")),
        }
    }

    fn add_type(&mut self, own: OwnType) {
        if self.scope.skip != Some(SkipReason::Attribute) {
            self.found
                .types
                .push(OwnType { annotated: self.scope.annotated && !self.scope.coverage_only, ..own });
        }
    }

    /// Notes a `State` that is written by hand. Its method tells it from the user's own traits of that name.
    pub(super) fn note_hand_written_state(&mut self, item: &syn::ItemImpl) {
        let is_method = |member: &syn::ImplItem| matches!(member, syn::ImplItem::Fn(method) if method.sig.ident == "fingerprint");
        let last = |path: &syn::Path| path.segments.last().map(|segment| segment.ident.to_string());
        if let (Some((path, _)), syn::Type::Path(own)) = (&item.trait_, &*item.self_ty)
            && last(path).is_some_and(|name| name == "State")
            && item.items.iter().any(is_method)
        {
            self.found.hand_written_states.extend(last(&own.path));
        }
    }
}

/// Where the visibility starts among the tokens before `struct`. `None` if they are more than a visibility and
/// what a macro repeats, as in a rule that a macro passes on to itself.
fn visibility_start(before: &[TokenTree]) -> Option<usize> {
    let (mut at, mut start) = (0, 0);
    while at < before.len() {
        let (length, is_visibility) = match &before[at..] {
            [word, TokenTree::Group(group), ..]
                if is_word(word, "pub") && group.delimiter() == Delimiter::Parenthesis =>
            {
                (2, true)
            }
            [word, ..] if is_word(word, "pub") => (1, true),
            [dollar, TokenTree::Ident(_), ..] if is_punct(dollar, '$') => (2, true),
            [dollar, TokenTree::Group(group), rest @ ..] if is_punct(dollar, '$') => {
                let repeats_attributes =
                    group.stream().into_iter().next().is_some_and(|first| is_punct(&first, '#'));
                (2 + repeater(rest)?, !repeats_attributes)
            }
            _ => return None,
        };
        start = if is_visibility { at } else { at + length };
        at += length;
    }
    Some(start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cfg, FileContext, SourceFile, TypeSite};

    /// Each type's site, with the first words from its head on.
    fn heads(text: &str) -> Vec<(TypeSite, String)> {
        let file =
            SourceFile::parse(text, &FileContext::new("lib.rs", "demo", Cfg::from_lines(["unix"]))).unwrap();
        let words = |own: &OwnType| text[own.head..].split(' ').take(2).collect::<Vec<_>>().join(" ");
        file.types.iter().map(|own| (own.site.clone(), words(own))).collect()
    }

    #[test]
    fn an_attribute_can_stand_at_the_head_of_each_live_type() {
        let text = "#[derive(Debug)] pub(crate) struct A; #[cfg(windows)] struct B; #[gbt::skip] struct C;
            fn f() { enum D {} }
            macro_rules! m { ($(#[$a:meta])* $v:vis struct $n:ident) => { $(#[$a])* $v struct $n ; m!(@ struct $n); } }
            other! { pub enum E {} }";
        let expected = [
            (TypeSite::Item, "pub(crate) struct"),
            (TypeSite::Item, "enum D"),
            (TypeSite::Template("m".into()), "$v struct"),
            (TypeSite::Argument("other".into()), "pub enum"),
        ];
        assert_eq!(heads(text), expected.map(|(site, words)| (site, words.to_owned())));
    }
}
