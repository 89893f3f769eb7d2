//! Prints what Pillion reads from source files, for writing queries and for measuring them.
//!
//! `facts FILE…` prints the facts, `facts --tree FILE…` the parse tree, and `facts --tags FILE…` one line a
//! declaration: path, line, kind and name.

#[path = "../tests/languages/render.rs"]
mod render;

fn main() -> std::io::Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    for path in paths {
        let source = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        match flags.first().map(String::as_str) {
            Some("--tree") => println!("{}", pillion_syntax::Tokens::of(&path, &source).tree()),
            Some("--tags") => {
                for declaration in pillion_syntax::outline(&path, &source).declarations {
                    let line =
                        source[..declaration.name_span.start as usize].matches('\n').count() + 1;
                    println!("{path}\t{line}\t{}\t{}", declaration.kind, declaration.name);
                }
            }
            _ => print!("{}", render::facts(&pillion_syntax::analyze(&path, &source), &source)),
        }
    }
    Ok(())
}
