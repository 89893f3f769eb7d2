//! Short forms of a command and a prompt. Either can hold a secret, so only words of a harmless shape are kept.

use pillion_workspace::pattern;

const MAX_PROGRAMS: usize = 4;
const MAX_PROMPT_WORDS: usize = 12;
const MAX_BYTES_READ: usize = 4_000;
/// Their second word is a subcommand.
const FAMILIES: &[&str] =
    &["git", "go", "cargo", "npm", "pnpm", "yarn", "bun", "uv", "pip", "poetry", "ruff", "dotnet"];

/// The programs of its first line, each with a subcommand or a first flag. Later lines can be a here-document.
pub fn of_command(command: &str) -> String {
    let line = command.trim_start().lines().next().unwrap_or_default();
    let words = Vec::from_iter(shlex::Shlex::new(&line[..line.floor_char_boundary(MAX_BYTES_READ)]));
    let is_operator = |word: &String| matches!(word.as_str(), "&&" | "||" | "|" | ";");
    let program = |words: &[String]| {
        let mut words = words.iter().skip_while(|word| pattern!(r"^\w+=").is_match(word));
        let name = words.next()?.rsplit(['/', '\\']).next()?;
        let shape = if FAMILIES.contains(&name) { pattern!("^[a-z-]{1,14}$") } else { pattern!("^-[a-zA-Z]$") };
        let second = words.next().filter(|word| shape.is_match(word)).map(|word| format!(" {word}"));
        (name != "cd" && pattern!(r"^[A-Za-z][A-Za-z._+-]{0,19}[0-9.]{0,4}$").is_match(name))
            .then(|| format!("{name}{}", second.unwrap_or_default()))
    };
    let programs = Vec::from_iter(words.split(is_operator).filter_map(program).take(MAX_PROGRAMS));
    if programs.is_empty() { "a shell command".to_owned() } else { programs.join(", ") }
}

/// Its start, up to a word that could be a secret or announces one.
pub fn of_prompt(prompt: &str) -> String {
    let (mut words, mut kept) = (prompt.split_whitespace().peekable(), Vec::new());
    let is_plain =
        |word: &&str| pattern!(r#"^[`"'(]*[\p{L}\p{M}][\p{L}\p{M}'./_-]{0,19}[`"'(),.:;?!]*$"#).is_match(word);
    let announces = pattern!(r"(?i)pass|pwd|secret|token|key|credential|bearer|auth|log.?in|\bpin\b|\bpw\b");
    while let Some(word) = words.next_if(|word| is_plain(word) && kept.len() < MAX_PROMPT_WORDS) {
        kept.push(word);
        if announces.is_match(word) {
            break;
        }
    }
    kept.extend(words.next().map(|_| "…"));
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_programs_and_no_value() {
        for (command, summary) in [
            ("cd app && sed -i 's/a/b/' x.go && go test ./...", "sed -i, go test"),
            ("API_KEY=hunter2 ./bin/deploy hunter2 | tee log", "deploy, tee"),
            ("curl -H 'Authorization: Bearer abc; def' https://u:p@host/ > out", "curl -H"),
            ("mysql -phunter2", "mysql"),
            ("git https://u:p@host", "git"),
            ("cat > .env <<EOF\nhunter\nEOF", "cat"),
            ("echo 'one | two\nthree' > notes", "echo"),
            ("", "a shell command"),
        ] {
            assert_eq!(of_command(command), summary);
        }
    }

    #[test]
    fn a_prompt_ends_where_a_secret_could_begin() {
        for (prompt, summary) in [
            ("Rename `Price` in cart.go,\nplease", "Rename `Price` in cart.go, please"),
            ("use sk-ant-api03-abc for this", "use …"),
            ("my password is swordfish", "my password …"),
            ("set DB=postgres://u:p@host now", "set …"),
            ("a b c d e f g h i j k l m n", "a b c d e f g h i j k l …"),
        ] {
            assert_eq!(of_prompt(prompt), summary);
        }
    }
}
