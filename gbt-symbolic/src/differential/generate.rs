//! Random, well-typed function bodies.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::Experiment;

/// What the bodies may call.
pub const ITEMS: &str = "
    fn pick<T>(first: bool, a: T, b: T) -> T { if first { return a; } b }
    fn exchange<T: Copy>(place: &mut T, new: T) -> T { let old = *place; *place = new; old }";

const TYPES: [&str; 12] =
    ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "i128", "u128", "isize", "usize"];

pub struct Generator {
    random: Pcg64,
    /// The mutable variables in scope, with their types.
    variables: Vec<(String, &'static str)>,
    result: &'static str,
    loops: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator { random: Pcg64::seed_from_u64(seed), variables: Vec::new(), result: "i32", loops: 0 }
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.one_of(&words.split(' ').collect::<Vec<_>>())
    }

    fn number(&mut self) -> i32 {
        match self.below(10) {
            0 => self.one_of(&[i32::MIN, i32::MAX, 127, 128, 255, -128, 65535]),
            1 => self.random.next_u32() as i32,
            _ => self.below(8) as i32 - 2,
        }
    }

    pub fn case(&mut self) -> Experiment {
        let v = (0..self.below(5)).map(|_| self.number()).collect();
        let s = (0..self.below(5))
            .map(|_| self.one_of(&['a', 'a', 'b', 'Z', '1', '1', '9', ' ', '-', '\t']))
            .collect();
        Experiment { a: self.number(), b: self.number() as u8, v, s }
    }

    pub fn body(&mut self) -> String {
        self.result = self.one_of(&TYPES);
        self.variables = vec![("a".into(), "i32"), ("b".into(), "u8")];
        let statements: String = (0..4).map(|_| self.statement(2)).collect();
        format!("let (mut a, mut b) = (a, b); {statements} {}", self.int(self.result, 2))
    }

    fn block(&mut self, depth: u32) -> String {
        let outer = self.variables.len();
        let statements: String = (0..=self.below(2)).map(|_| self.statement(depth)).collect();
        self.variables.truncate(outer);
        format!("{{ {statements} }}")
    }

    fn variable(&mut self) -> (String, &'static str) {
        let index = self.below(self.variables.len());
        self.variables[index].clone()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (name, ty) = self.variable();
        match self.below(if depth == 0 { 8 } else { 12 }) {
            0 | 1 => {
                let (name, ty) = (format!("x{}", self.variables.len()), self.one_of(&TYPES));
                let statement = format!("let mut {name} = {}; ", self.int(ty, 2));
                self.variables.push((name, ty));
                statement
            }
            2 => format!("{name} = {}; ", self.int(ty, 2)),
            3 => format!("{name} {} {}; ", self.word("+= -= ^= |= &= *="), self.int(ty, 1)),
            4 => format!("if {} {{ return {}; }} ", self.condition(1), self.int(self.result, 1)),
            5 if self.loops > 0 => {
                format!("if {} {{ {}; }} ", self.condition(1), self.word("break continue"))
            }
            5 => format!("if {} {{ v.push(a); }} else {{ a = v.pop().unwrap_or(3); }} ", self.condition(1)),
            6 => format!(
                "if !v.is_empty() {{ let (i, x) = ({} % 3, {}); v[i] = x; }} ",
                self.int("usize", 1),
                self.int("i32", 1)
            ),
            7 => format!(
                "{{ let mut spare = 0; let r = if {} {{ &mut {name} }} else {{ &mut spare }}; *r ^= 5; }} ",
                self.condition(1)
            ),
            8 | 9 => {
                format!("if {} {} else {} ", self.condition(2), self.block(depth - 1), self.block(depth - 1))
            }
            _ => {
                let range = self.word("0..3 0..b%4 1..=b&3 (0..v.len().min(3)).rev()");
                self.loops += 1;
                let body = self.block(depth - 1);
                self.loops -= 1;
                format!("for i in {range} {{ {name} = {name}.wrapping_add(i as {ty}); {body} }} ")
            }
        }
    }

    fn int(&mut self, ty: &'static str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.below(8) {
                0 => format!("{ty}::{}", self.word("MIN MAX")),
                1 | 2 => format!("{}{ty}", self.word("0 1 2 3 7 100")),
                _ => format!("({} as {ty})", self.variable().0),
            };
        };
        let (x, y, other) = (self.int(ty, depth), self.int(ty, depth), self.one_of(&TYPES));
        let operation = self.word("add sub mul div");
        match self.below(16) {
            0 | 1 => format!("({x} {} {y})", self.word("+ - * / % & | ^")),
            2 => format!("({x} {} {})", self.word("+ - * / % & | ^ << >>"), self.word("1 2 3 7 10")),
            3 => format!("({x} {} {})", self.word("<< >>"), self.int(other, 0)),
            4 => format!("({} as {ty})", self.int(other, depth)),
            5 => format!("{x}.{}_{operation}({y})", self.word("wrapping saturating")),
            6 => format!("{x}.checked_{operation}({y}).unwrap_or(9)"),
            7 => format!("{x}.{}({y})", self.word("min max rem_euclid div_euclid wrapping_rem")),
            8 => format!(
                "({x}.{}() as {ty})",
                self.word("count_ones leading_zeros trailing_zeros wrapping_neg swap_bytes")
            ),
            9 => format!(
                "{x}.{}(b as u32 % {})",
                self.word("pow wrapping_pow saturating_pow rotate_left rotate_right wrapping_shl"),
                self.word("4 200")
            ),
            10 => format!("(if {} {{ {x} }} else {{ {y} }})", self.condition(depth)),
            11 => format!("(match {x} {{ 0 => 5{ty}, 1..=3 | 100 => {y}, n if n > 50 => !n, n => n }})"),
            12 => format!("pick({}, {x}, {y})", self.condition(depth)),
            13 => format!("{ty}::try_from({}).unwrap_or({y})", self.int(other, depth)),
            14 => format!("({x}.abs_diff({y}) as {ty})"),
            _ => {
                let (name, own) = self.variable();
                format!("({{ let new = {x} as {own}; exchange(&mut {name}, new) }} as {ty})")
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.one_of(&TYPES);
        match self.below(if depth == 0 { 1 } else { 4 }) {
            0 | 1 => format!(
                "({} {} {})",
                self.int(ty, depth.min(1)),
                self.word("== != < <= > >="),
                self.int(ty, 0)
            ),
            2 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.word("&& || ^ & |"),
                self.condition(depth - 1)
            ),
            _ => format!("!{}", self.condition(depth - 1)),
        }
    }
}
