//! The shim's standard input and output, which are its editor.

use std::io::{self, Read, Write};

use crate::framing::{self, Decoder, Frame};
use crate::message::{self, Message, code};

/// The editor's messages, until it closes the stream. Anything else is reported to it and skipped.
pub struct Input {
    decoder: Decoder,
    chunk: Vec<u8>,
}

/// An editor that has gone is noticed at the end of its input, so a failed write needs no handling.
pub fn tell(messages: impl IntoIterator<Item = String>) {
    let mut bytes = Vec::new();
    messages.into_iter().for_each(|body| framing::encode(&body, &mut bytes));
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(&bytes).and_then(|()| stdout.flush());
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
            let refusal = match self.decoder.next_frame() {
                Some(Frame::Body(body)) => match Message::parse(body) {
                    Ok(message) => return Some(message),
                    Err(why) => why,
                },
                Some(Frame::Refused(why)) => why,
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
            tell([message::error("null", code::PARSE_ERROR, &refusal)]);
        }
    }
}
