//! For writing queries: `facts FILE…` prints what Pillion reads from each file, and `facts --tree FILE…` its parse tree.

#[path = "../tests/languages/render.rs"]
mod render;

fn main() -> std::io::Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--tree");
    for path in paths {
        let source = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        if flags.is_empty() {
            print!("{}", render::facts(&pillion_syntax::analyze(&path, &source), &source));
        } else {
            print!("{}", pillion_syntax::Tokens::of(&path, &source).tree());
        }
    }
    Ok(())
}
