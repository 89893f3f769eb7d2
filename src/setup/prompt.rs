//! Asks the person at the terminal.

use std::io::{IsTerminal, Write};

use console::style;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    /// `--yes` has answered every question.
    Agreed,
    Terminal,
    /// Nobody is there, so every answer is no.
    Unattended,
}

pub struct Choice {
    pub name: String,
    pub detail: String,
    pub is_suggested: bool,
}

impl Prompt {
    pub fn new(yes: bool, prints_json: bool) -> Prompt {
        match std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !prints_json {
            _ if yes => Prompt::Agreed,
            true => Prompt::Terminal,
            false => Prompt::Unattended,
        }
    }

    pub fn confirm(self, question: &str) -> bool {
        match self {
            Prompt::Terminal => ask(&format!("{question} [y/N]"))
                .is_some_and(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")),
            other => other == Prompt::Agreed,
        }
    }

    /// The indexes of the chosen ones. With nobody to ask, those of the suggested ones.
    pub fn choose(self, title: &str, choices: &[Choice]) -> Vec<usize> {
        let suggested: Vec<usize> = (0..choices.len()).filter(|index| choices[*index].is_suggested).collect();
        if self != Prompt::Terminal {
            return suggested;
        }
        let width = choices.iter().map(|choice| choice.name.len()).max().unwrap_or_default();
        eprintln!("{}", style(title).bold().for_stderr());
        for (number, Choice { name, detail, is_suggested }) in (1..).zip(choices) {
            let mark = style(if *is_suggested { '*' } else { ' ' }).green().for_stderr();
            eprintln!("{mark} {number:>2}  {name:width$}  {}", style(detail).dim().for_stderr());
        }
        let default = if suggested.is_empty() { "Enter for none" } else { "Enter for those with *, 0 for none" };
        loop {
            let Some(answer) = ask(&format!("Numbers or names ({default}):")) else { return Vec::new() };
            let answer = answer.to_lowercase();
            let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
            let position = |word: &str| {
                (1..).zip(choices).position(|(number, choice)| choice.name == word || number.to_string() == word)
            };
            match words.clone().find(|word| position(word).is_none()) {
                _ if answer.is_empty() => return suggested,
                None => {
                    return (0..choices.len())
                        .filter(|at| words.clone().any(|word| position(word) == Some(*at)))
                        .collect();
                }
                Some("0" | "none" | "q") => return Vec::new(),
                Some(unknown) => eprintln!("`{unknown}` is not on the list."),
            }
        }
    }
}

/// None at the end of input.
pub fn ask(question: &str) -> Option<String> {
    eprint!("{} ", style(question).bold().for_stderr());
    std::io::stderr().flush().ok()?;
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer).ok()? == 0 {
        eprintln!();
        return None;
    }
    Some(answer.trim().to_owned())
}
