//! Cuts a byte stream into LSP messages, stepping over whatever else a program prints between them.

use memchr::{memchr_iter, memmem};

/// The largest message that is passed on.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// How much to ask of a pipe at a time.
pub const READ_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Body(String),
    /// Bytes outside any message, such as a start-up banner.
    Junk(String),
    /// A header that cannot be honoured, and why. Decoding resumes at the next header.
    Refused(String),
}

/// An incremental decoder with no IO of its own, so that threads and tasks can both use it.
#[derive(Default)]
pub struct Decoder {
    buffer: Vec<u8>,
    consumed: usize,
    awaited_body: Option<usize>,
}

pub fn encode(body: &str, into: &mut Vec<u8>) {
    into.extend_from_slice(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes());
    into.extend_from_slice(body.as_bytes());
}

const LENGTH_HEADER: &[u8] = b"content-length:";
const MAX_HEADER_BYTES: usize = 8 << 10;

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.consumed);
        self.consumed = 0;
        if self.buffer.is_empty() {
            self.buffer.shrink_to(READ_BYTES);
        }
        self.buffer.extend_from_slice(bytes);
    }

    /// The next frame, or `None` until more bytes are pushed.
    pub fn next_frame(&mut self) -> Option<Frame> {
        if self.awaited_body.is_none()
            && let Some(frame) = self.read_header()
        {
            return Some(frame);
        }
        let length = self.awaited_body.filter(|length| self.unread().len() >= *length)?;
        self.awaited_body = None;
        Some(Frame::Body(self.take(length)))
    }

    fn read_header(&mut self) -> Option<Frame> {
        let unread = self.unread();
        let Some(start) = find_length_header(unread) else {
            // An unfinished line may yet turn out to be a header.
            let finished_lines = memchr::memrchr(b'\n', unread).map_or(0, |end| end + 1);
            let junk = finished_lines.max(unread.len().saturating_sub(MAX_HEADER_BYTES));
            return self.take_junk(junk);
        };
        if let Some(junk) = self.take_junk(start) {
            return Some(junk);
        }
        let unread = self.unread();
        let value = &unread[LENGTH_HEADER.len()..unread.len().min(MAX_HEADER_BYTES)];
        let line = value.iter().position(|byte| *byte == b'\n').map(|end| String::from_utf8_lossy(&value[..end]));
        let refusal = match line.as_deref().map(|line| (line.trim(), line.trim().parse::<usize>())) {
            Some((text, Err(_))) => format!("Content-Length is `{text}`, not a number of bytes"),
            Some((_, Ok(length))) if length > MAX_MESSAGE_BYTES => {
                format!("a message of {length} bytes is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)
            }
            Some((_, Ok(length))) if let Some(end) = end_of_headers(value) => {
                self.consumed += LENGTH_HEADER.len() + end;
                self.awaited_body = Some(length);
                return None;
            }
            _ if unread.len() < MAX_HEADER_BYTES => return None,
            _ => format!("no blank line ends the headers within {MAX_HEADER_BYTES} bytes"),
        };
        self.consumed += LENGTH_HEADER.len();
        Some(Frame::Refused(refusal))
    }

    fn take_junk(&mut self, length: usize) -> Option<Frame> {
        let junk = self.take(length);
        let is_header = junk.get(..13).is_some_and(|start| start.eq_ignore_ascii_case("content-type:"));
        (!junk.trim().is_empty() && !is_header).then_some(Frame::Junk(junk))
    }

    /// Neovim sends a buffer's invalid bytes as they are, so they are replaced rather than refused.
    fn take(&mut self, length: usize) -> String {
        let bytes = &self.unread()[..length];
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned);
        self.consumed += length;
        text
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }
}

fn find_length_header(bytes: &[u8]) -> Option<usize> {
    memchr_iter(b':', bytes).find_map(|colon| {
        let start = (colon + 1).checked_sub(LENGTH_HEADER.len())?;
        bytes[start..=colon].eq_ignore_ascii_case(LENGTH_HEADER).then_some(start)
    })
}

fn end_of_headers(bytes: &[u8]) -> Option<usize> {
    memmem::find_iter(bytes, b"\n").find_map(|newline| match bytes[newline + 1..] {
        [b'\n', ..] => Some(newline + 2),
        [b'\r', b'\n', ..] => Some(newline + 3),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(input: &[u8], piece: usize) -> Vec<Frame> {
        let mut decoder = Decoder::default();
        let mut frames = Vec::new();
        for bytes in input.chunks(piece) {
            decoder.push(bytes);
            frames.extend(std::iter::from_fn(|| decoder.next_frame()));
        }
        frames
    }

    fn bodies(frames: &[Frame]) -> Vec<&str> {
        frames.iter().filter_map(|frame| if let Frame::Body(body) = frame { Some(&**body) } else { None }).collect()
    }

    #[test]
    fn messages_survive_junk_and_any_split() {
        let input = "Starting up\nno newline hereContent-Length: 4\r\n\r\n\"é\"\
            Content-Type: x\r\ncontent-length:2\r\nOther: y\r\n\r\n{}Content-Length: 1\n\n7";
        for piece in 1..=input.len() {
            assert_eq!(bodies(&decode(input.as_bytes(), piece)), ["\"é\"", "{}", "7"], "in pieces of {piece}");
        }
    }

    #[test]
    fn a_bad_length_is_refused_at_once_and_the_next_message_is_read() {
        for length in ["abc", "-1", "999999999999"] {
            let frames = decode(format!("Content-Length: {length}\r\n\r\nContent-Length: 2\r\n\r\n{{}}").as_bytes(), 7);
            assert!(matches!(&frames[0], Frame::Refused(why) if why.contains(length)), "{frames:?}");
            assert_eq!(bodies(&frames), ["{}"]);
        }
    }

    #[test]
    fn endless_junk_is_not_kept() {
        let mut decoder = Decoder::default();
        for _ in 0..100 {
            decoder.push(&[b'x'; 4096]);
            while decoder.next_frame().is_some() {}
        }
        assert!(decoder.unread().len() <= MAX_HEADER_BYTES);
    }

    #[test]
    fn invalid_bytes_are_replaced() {
        assert_eq!(bodies(&decode(b"Content-Length: 3\r\n\r\n\"\xe9\"", 64)), ["\"\u{fffd}\""]);
    }
}
