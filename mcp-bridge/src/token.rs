//! The bearer token of the HTTP transport: where it comes from, and whether a request carries it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::places::Places;
use subtle::ConstantTimeEq;

pub const VARIABLE: &str = "PILLION_HTTP_TOKEN";

const MIN_LENGTH: usize = 16;

pub struct Token {
    secret: String,
    /// The variable or file that holds it. Hosts log stderr, so the secret itself is never printed.
    pub place: String,
}

impl Token {
    /// The user's own, or else the worktree's, which is made once so that a host's settings survive a restart.
    pub fn load(root: &Path, environment: &Environment) -> io::Result<Token> {
        let (text, place) = match environment.get(VARIABLE) {
            Some(text) => (text.to_owned(), VARIABLE.to_owned()),
            None => {
                let state = Places::of(root, environment).map_err(|error| io::Error::other(error.to_string()))?.state;
                let file = state.join("http-token");
                let text = os::create_private_folder(&state).and_then(|()| read_or_create(&file)).map_err(|cause| {
                    io::Error::other(format!(
                        "the token cannot be kept in {}: {cause}. Set {VARIABLE} instead.",
                        file.display()
                    ))
                })?;
                (text, file.display().to_string())
            }
        };
        let secret = text.trim_start_matches('\u{feff}').trim().to_owned();
        if secret.len() < MIN_LENGTH || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(io::Error::other(format!(
                "the token in {place} needs at least {MIN_LENGTH} ASCII characters and no space. \
                 Remove it, and Pillion makes one."
            )));
        }
        Ok(Token { secret, place })
    }

    /// Whether the value of an `Authorization` header holds this token.
    pub fn admits(&self, header: &str) -> bool {
        header.split_once(' ').is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(self.secret.as_bytes()).into()
        })
    }
}

fn read_or_create(path: &Path) -> io::Result<String> {
    let mut file = File::options().create(true).append(true).read(true).open(path)?;
    os::set_file_mode(path, 0o600)?;
    file.lock()?;
    let mut text = String::new();
    if file.read_to_string(&mut text)? == 0 {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        text = random.iter().map(|byte| format!("{byte:02x}")).collect();
        file.write_all(text.as_bytes())?;
    }
    Ok(text)
}
