//! Joins the PTX of several modules into that of one.
//!
//! Programs keep the linker's output in their caches, so it must be PTX that a real driver takes too.

use std::collections::HashMap;

/// A declaration or a definition at a module's top level, as its tokens.
struct Item {
    tokens: Vec<String>,
    name: Option<String>,
}

/// Where an item goes. PTX wants each name declared before it is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Prototype,
    Variable,
    /// Its first value is the address of something else.
    Pointer,
    Function,
    Other,
}

/// `modules` must link, and `header` has the version and the target that cover them all.
pub fn join(header: &str, modules: &[&str]) -> String {
    let mut modules = Vec::from_iter(modules.iter().map(|text| items(text)));
    rename_private_namesakes(&mut modules);
    let items = Vec::from_iter(modules.into_iter().flatten());
    let mut strongest = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        let best: &mut usize = strongest.entry(&item.name).or_insert(index);
        if item.strength() > items[*best].strength() {
            *best = index;
        }
    }
    let mut placed = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if item.name.is_none() || strongest[&item.name] == index {
            if item.has(".func") && item.place() == Place::Function {
                placed.push((Place::Prototype, item.head().concat() + ";"));
            }
            placed.push((item.place(), item.tokens.concat()));
        }
    }
    placed.sort_by_key(|&(place, _)| place);
    let texts = placed.iter().flat_map(|(_, text)| [text, "\n"]);
    [header].into_iter().chain(texts).collect()
}

fn rename_private_namesakes(modules: &mut [Vec<Item>]) {
    let names = |items: &[Item]| Vec::from_iter(items.iter().filter_map(|it| it.name.clone()));
    let mut users = HashMap::<_, Vec<usize>>::new();
    for (index, items) in modules.iter().enumerate() {
        for name in names(items) {
            users.entry(name).or_default().push(index);
        }
    }
    for (index, items) in modules.iter_mut().enumerate() {
        let private = items.iter().filter(|it| it.is_private());
        let private = private.filter_map(|it| it.name.clone());
        let clashing = private.filter(|name| users[name].iter().any(|&other| other != index));
        let new: HashMap<_, _> = clashing
            .map(|it| (it.clone(), format!("{it}${index}")))
            .collect();
        for item in items {
            for at in 0..item.tokens.len() {
                let is_opcode = item
                    .tokens
                    .get(at + 1)
                    .is_some_and(|it| it.starts_with('.'));
                if let Some(name) = new.get(&item.tokens[at]).filter(|_| !is_opcode) {
                    item.tokens[at].clone_from(name);
                }
            }
            item.name = item
                .name
                .take()
                .map(|it| new.get(&it).cloned().unwrap_or(it));
        }
    }
}

impl Item {
    fn new(tokens: Vec<String>) -> Self {
        let mut item = Self { tokens, name: None };
        let mut depth = 0;
        let name = item.head().iter().find(|token| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth == 0 && is_name(token)
        });
        item.name = name.cloned().filter(|_| !item.has(".alias"));
        item
    }

    /// All before the body or the first value.
    fn head(&self) -> &[String] {
        let mut parts = self
            .tokens
            .split(|it| ["{", "=", ";"].contains(&it.as_str()));
        parts.next().unwrap_or_default()
    }

    fn has(&self, directive: &str) -> bool {
        self.head().iter().any(|it| it == directive)
    }

    fn is_private(&self) -> bool {
        let linkages = [".extern", ".visible", ".weak", ".common"];
        !linkages.iter().any(|it| self.has(it))
    }

    fn place(&self) -> Place {
        let rest = &self.tokens[self.head().len()..];
        match self.has(".func") || self.has(".entry") {
            true if rest.len() > 1 => Place::Function,
            true => Place::Prototype,
            false if self.name.is_none() => Place::Other,
            false if rest.iter().any(|it| is_name(it)) => Place::Pointer,
            false => Place::Variable,
        }
    }

    /// A definition wins over a declaration, and a strong one over a weak one.
    fn strength(&self) -> (bool, bool) {
        let is_defined = !self.has(".extern") && self.place() != Place::Prototype;
        (is_defined, !self.has(".weak") && !self.has(".common"))
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || "_$%".contains(c))
}

/// A module's items, without its header and its debugging tables, whose numbers would clash.
fn items(mut text: &str) -> Vec<Item> {
    let (mut items, mut tokens, mut depth) = (Vec::new(), Vec::<String>::new(), 0);
    while let Some(token) = next_token(&mut text) {
        if [".version", ".target", ".address_size", ".file", ".loc"].contains(&token) {
            text = text.trim_start_matches(|c| c != '\n');
            continue;
        }
        if !tokens.is_empty() || !token.trim().is_empty() {
            tokens.push(token.into());
        }
        depth += i32::from(token == "{") - i32::from(token == "}");
        let ends_a_body = || {
            token == "}"
                && !tokens
                    .iter()
                    .take_while(|it| *it != "{")
                    .any(|it| it == "=")
        };
        if depth == 0 && (token == ";" || ends_a_body()) {
            items.push(Item::new(std::mem::take(&mut tokens)));
        }
    }
    items.retain(|item| !item.has(".section"));
    items
}

/// Takes a word, a string or a single character off the text. A comment counts as a space.
fn next_token<'a>(text: &mut &'a str) -> Option<&'a str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_$%".contains(c);
    let first = text.chars().next()?;
    let after_first = &text[first.len_utf8()..];
    let past = |end| after_first.split_once(end).map_or("", |(_, rest)| rest);
    let (rest, is_comment) = match first {
        '/' if after_first.starts_with('/') => (text.trim_start_matches(|c| c != '\n'), true),
        '/' if after_first.starts_with('*') => (past("*/"), true),
        '"' => (past("\""), false),
        _ if first == '.' || is_in_word(first) => {
            (after_first.trim_start_matches(is_in_word), false)
        }
        _ => (after_first, false),
    };
    let token = &text[..text.len() - rest.len()];
    *text = rest;
    Some(if is_comment { " " } else { token })
}
