//! The shim's standard input and output, which are its editor.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::LazyLock;

use parking_lot::Mutex;
use pillion_os as os;

use crate::framing::{self, Decoder, Frame};
use crate::message::{self, Malformed, Message, code};

/// The editor's messages, until it closes the stream. Anything else is reported to it and skipped.
pub struct Input {
    decoder: Decoder,
    chunk: Vec<u8>,
}

/// The standard library's handle would write a message's header and body apart, and wake the editor twice.
static STDOUT: LazyLock<Mutex<io::Result<File>>> = LazyLock::new(|| Mutex::new(os::unbuffered_stdout()));

/// An editor that has gone is noticed at the end of its input, so a failed write needs no handling.
pub fn tell(messages: impl IntoIterator<Item = String>) {
    let mut bytes = Vec::new();
    messages.into_iter().for_each(|body| framing::encode(&body, &mut bytes));
    // Taking the lock for nothing would make the editor's input wait for a write that the editor is not reading.
    if !bytes.is_empty()
        && let Ok(stdout) = &mut *STDOUT.lock()
    {
        let _ = stdout.write_all(&bytes);
    }
}

/// Writes to the editor's log of the server. Unlike `eprintln!`, it survives a closed stream.
pub fn log(text: &str) {
    let _ = writeln!(io::stderr(), "pillion: {text}");
}

impl Input {
    pub fn new() -> Input {
        Input { decoder: Decoder::default(), chunk: vec![0; framing::READ_BYTES] }
    }
}

impl Iterator for Input {
    type Item = Message;

    fn next(&mut self) -> Option<Message> {
        loop {
            let (code, refusal) = match self.decoder.next_frame() {
                Some(Frame::Body(body)) => match Message::parse(body) {
                    Ok(message) => return Some(message),
                    Err(Malformed { code, why }) => (code, why),
                },
                Some(Frame::Refused(why)) => (code::PARSE_ERROR, why),
                Some(Frame::Junk(junk)) => {
                    log(&format!(
                        "skipped {} bytes with no Content-Length header; this command speaks LSP",
                        junk.len()
                    ));
                    continue;
                }
                None => {
                    match io::stdin().read(&mut self.chunk) {
                        Ok(length @ 1..) => self.decoder.push(&self.chunk[..length]),
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        _ => return None,
                    }
                    continue;
                }
            };
            log(&refusal);
            tell([message::error("null", code, &refusal)]);
        }
    }
}
