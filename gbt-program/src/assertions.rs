//! The assertions of product code, and which of their atoms can be evaluated out of turn.

use crate::syntax::last_name;
use crate::{Def, Items, ModuleId};
use syn::parse::ParseStream;
use syn::{BinOp, Expr, Stmt, UnOp};

/// The methods that only read, in the standard library and by custom.
const READERS: &str = "abs as_bytes as_ref as_slice as_str capacity contains contains_key count_ones ends_with first get \
    is_alphabetic is_alphanumeric is_ascii is_ascii_digit is_char_boundary is_empty is_err is_finite is_infinite is_nan \
    is_none is_null is_ok is_power_of_two is_some is_sorted is_whitespace is_zero last len starts_with trim";

/// An `assert!`, a `debug_assert!` or an `ensure!`.
pub struct AssertionCall {
    /// What it requires.
    pub condition: Expr,
    /// Whether further arguments say what a failure is to give.
    pub has_message: bool,
    /// The name of its macro.
    pub name: String,
}

impl AssertionCall {
    /// `call`, if it is one.
    pub fn of(call: &syn::Macro) -> Option<Self> {
        let name =
            Some(last_name(&call.path)).filter(|name| gbt_model::ASSERTING_MACROS.contains(&&**name))?;
        let read = |input: ParseStream<'_>| {
            let condition = input.parse()?;
            if !input.is_empty() {
                input.parse::<syn::Token![,]>()?;
            }
            Ok(Self { condition, has_message: !input.parse::<proc_macro2::TokenStream>()?.is_empty(), name })
        };
        call.parse_body_with(read).ok()
    }
}

impl Items {
    /// Whether `expr`, in safe code of `module`, can have no effect but a panic, and runs none of its crate's methods.
    pub fn is_inert(&self, module: ModuleId, expr: &Expr) -> bool {
        Inertness { items: self, module, is_inside_operator: false }.holds(expr)
    }
}

#[derive(Clone, Copy)]
struct Inertness<'a> {
    items: &'a Items,
    module: ModuleId,
    is_inside_operator: bool,
}

impl<'a> Inertness<'a> {
    fn holds(self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(_) | Expr::Path(_) => true,
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, mutability: None, .. }) => self.holds(expr),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().all(|element| self.holds(element))
            }
            Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| self.holds(end)),
            Expr::Field(field) => self.can_look_into(&field.base),
            Expr::Index(index) => {
                self.can_look_into(&index.expr) && self.holds(&index.index) && self.is_plain("index")
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.can_look_into(&unary.expr),
            Expr::Unary(unary) => self.holds(&unary.expr) && self.is_plain("not neg"),
            Expr::Binary(binary) => {
                self.holds(&binary.left)
                    && self.holds(&binary.right)
                    && methods_of(binary.op).is_some_and(|names| self.is_plain(names))
            }
            Expr::MethodCall(call) => {
                READERS.split_whitespace().any(|name| call.method == name)
                    && self.own(&call.method.to_string()).next().is_none()
                    && self.can_look_into(&call.receiver)
                    && call.args.iter().all(|argument| self.holds(argument))
            }
            _ => false,
        }
    }

    /// A static may be lazy, so that its first use runs any code.
    fn can_look_into(self, expr: &Expr) -> bool {
        let is_static =
            matches!(expr, Expr::Path(path) if last_name(&path.path).starts_with(char::is_uppercase));
        !is_static && self.holds(expr) && self.is_plain("deref")
    }

    /// Whether all that the crate defines for the operators with these method `names` is inert itself.
    fn is_plain(self, names: &str) -> bool {
        let inner = Self { is_inside_operator: true, ..self };
        let is_inert = |function: &crate::FnDef| matches!(&function.body.stmts[..], [Stmt::Expr(expr, None)] if inner.holds(expr));
        self.is_inside_operator || names.split_whitespace().all(|name| self.own(name).all(is_inert))
    }

    /// The methods of this `name` in the crate.
    fn own(self, name: &str) -> impl Iterator<Item = &'a crate::FnDef> + use<'a> {
        let root = &self.items.compilation_of(self.module).root_file;
        let functions = self.items.members(name).iter().filter_map(move |(_, def)| match def {
            Def::Function(id) => Some(&self.items[*id]),
            _ => None,
        });
        functions.filter(move |function| self.items.compilation_of(function.module).root_file == *root)
    }
}

/// The methods that `operator` may call, unless it assigns.
fn methods_of(operator: BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::And(_) | BinOp::Or(_) => "",
        BinOp::Eq(_) | BinOp::Ne(_) => "eq ne",
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => "partial_cmp lt le gt ge",
        BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) => {
            "add sub mul div rem"
        }
        BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) | BinOp::Shl(_) | BinOp::Shr(_) => {
            "bitand bitor bitxor shl shr"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::Program;

    fn is_inert(items: &str, atom: &str) -> bool {
        let program = Program::from_text(&format!("fn f() {{}} {items}"), &gbt_syntax::Cfg::unknown());
        let items = program.items();
        items.is_inert(items[items.function_ids().next().unwrap()].module, &syn::parse_str(atom).unwrap())
    }

    #[test]
    fn reading_is_inert_and_nothing_else_is() {
        for atom in
            ["a < b + 1", "!self.items[i].name.is_empty()", "(0..LIMIT).contains(&*x)", "n as u8 % 2 == 0"]
        {
            assert!(is_inert("", atom), "{atom}");
        }
        for atom in [
            "f()",
            "v.pop().is_some()",
            "{ n += 1; n > 0 }",
            "x? > 0",
            "x.await",
            "TABLE.is_empty()",
            "m!(a)",
            "a.contains(g())",
        ] {
            assert!(!is_inert("", atom), "{atom}");
        }
    }

    #[test]
    fn the_crate_can_give_any_name_or_operator_an_effect() {
        assert!(!is_inert(
            "impl Q { fn is_empty(&self) -> bool { self.count.set(1); true } }",
            "q.is_empty()"
        ));
        assert!(!is_inert(
            "impl PartialEq for Q { fn eq(&self, other: &Q) -> bool { log(); true } }",
            "a == b"
        ));
        assert!(!is_inert("impl Deref for Q { fn deref(&self) -> &R { self.load() } }", "q.size > 0"));
        assert!(is_inert("impl Deref for Q { fn deref(&self) -> &R { &self.0 } }", "q.size > 0"));
    }
}
