//! The ways in which a template writes a name other than as code does.

use super::javascript::is_name;
use super::vue;

pub(crate) enum Spelling {
    /// A tag, which without a capital would be an element of HTML.
    Capitalised,
    /// `<my-button>` for `MyButton` or `myButton`.
    KebabTag,
    /// `v-focus` for `vFocus`.
    Directive,
    /// An attribute whose value is left out since it is its name, with what its long form has around that value.
    Shorthand { before: String, name: String, after: &'static str },
}

impl Spelling {
    /// None for a name that cannot be written there.
    pub fn of(&self, new: &str) -> Option<String> {
        let kebab = || Some(kebab_case(new)).filter(|kebab| camel_case(kebab)[1..] == new[1..]);
        is_name(new).then_some(())?;
        match self {
            Spelling::Capitalised => new.starts_with(char::is_uppercase).then(|| new.to_owned()),
            Spelling::KebabTag if !new.is_ascii() => Spelling::Capitalised.of(new),
            Spelling::KebabTag => kebab().filter(|tag| !vue::is_native(tag)).or_else(|| Spelling::Capitalised.of(new)),
            Spelling::Directive => new.starts_with('v').then(kebab)?.filter(|directive| directive.starts_with("v-")),
            Spelling::Shorthand { before, name, after } => {
                Some(format!("{before}{}{new}{after}", if name.starts_with('$') { "$" } else { "" }))
            }
        }
    }
}

pub(super) fn camel_case(kebab: &str) -> String {
    let mut words = kebab.split('-');
    words.next().map(str::to_owned).into_iter().chain(words.map(capitalised)).collect()
}

pub(super) fn capitalised(word: &str) -> String {
    let mut word = word.to_owned();
    word.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    word
}

fn kebab_case(name: &str) -> String {
    let spelled = |(index, character): (usize, char)| {
        (index > 0 && character.is_ascii_uppercase()).then_some('-').into_iter().chain([character.to_ascii_lowercase()])
    };
    name.char_indices().flat_map(spelled).collect()
}
