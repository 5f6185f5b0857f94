//! Follows a JSON document byte by byte, and knows how it may go on.

use std::ops::RangeInclusive;

use super::schema::{List, Piece};

#[derive(Clone)]
struct Frame<'a> {
    piece: &'a Piece,
    /// The piece's bytes so far; for a string, only those of an unfinished character or escape.
    typed: Vec<u8>,
    /// Characters or items begun.
    count: usize,
}

#[derive(Clone)]
pub struct Cursor<'a> {
    /// Everything still to be written, the current piece last.
    stack: Vec<Frame<'a>>,
    /// A string went past its maximum. Letting it do so shows where the model's words end.
    pub overran: bool,
    /// Arrays take no items beyond their minimum.
    pub hurried: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(pieces: &'a [Piece]) -> Self {
        let mut cursor = Self { stack: Vec::new(), overran: false, hurried: false };
        cursor.push(pieces);
        cursor
    }

    pub fn is_done(&self) -> bool {
        self.stack.is_empty()
    }

    pub fn after(&self, bytes: &[u8]) -> Option<Self> {
        let mut next = self.clone();
        (!bytes.is_empty() && bytes.iter().all(|byte| next.step(*byte))).then_some(next)
    }

    /// Inside a string, its length so far and the most that it may have.
    pub fn string_length(&self) -> Option<(usize, usize)> {
        match self.stack.last()? {
            Frame { piece: Piece::Text(lengths), count, .. } => Some((*count, *lengths.end())),
            _ => None,
        }
    }

    pub fn can_close_string(&self) -> bool {
        self.stack.last().is_some_and(|frame| {
            frame.typed.is_empty()
                && matches!(frame.piece, Piece::Text(lengths) if lengths.contains(&frame.count))
        })
    }

    /// The bytes that must come next, however the model would go on.
    pub fn forced(&self) -> Vec<u8> {
        let (mut cursor, mut forced) = (self.clone(), Vec::new());
        loop {
            let mut ways = (0..=u8::MAX).filter_map(|byte| Some((byte, cursor.after(&[byte])?)));
            let (Some((byte, next)), None) = (ways.next(), ways.next()) else { return forced };
            forced.push(byte);
            cursor = next;
        }
    }

    /// A shortest way to finish the document, unless it is over `limit` bytes.
    pub fn ending(&self, limit: usize) -> Option<Vec<u8>> {
        let (mut cursor, mut ending) = (self.clone(), Vec::new());
        while !cursor.is_done() {
            let next = cursor.stack.iter().rev().find_map(Frame::byte_towards_end)?;
            ending.push(next);
            if ending.len() > limit || !cursor.step(next) {
                return None;
            }
        }
        Some(ending)
    }

    /// How many strings, and how many other free values, must follow the current piece.
    pub fn values_to_come(&self) -> (usize, usize) {
        let later = self.stack.iter().rev().skip(1);
        later.map(|frame| free_values(frame.piece, frame.count)).fold((0, 0), add)
    }

    fn push(&mut self, pieces: &'a [Piece]) {
        let frames = pieces.iter().rev().map(|piece| Frame { piece, typed: Vec::new(), count: 0 });
        self.stack.extend(frames);
    }

    fn step(&mut self, byte: u8) -> bool {
        let Some(frame) = self.stack.last_mut() else { return false };
        match frame.piece {
            Piece::OneOf(options) => {
                frame.typed.push(byte);
                let Some(rest) = shortest_rest(options, &frame.typed) else { return false };
                if rest.is_empty() {
                    self.stack.pop();
                }
                true
            }
            Piece::Text(lengths) if byte == b'"' && frame.typed.is_empty() => {
                self.stack.pop().is_some_and(|frame| frame.count >= *lengths.start())
            }
            Piece::Text(lengths) => {
                frame.count += usize::from(frame.typed.is_empty());
                self.overran |= frame.count > *lengths.end();
                step_character(&mut frame.typed, byte)
            }
            Piece::Integer(range) if byte == b'-' || byte.is_ascii_digit() => {
                frame.typed.push(byte);
                shortest_integer(range, &frame.typed).is_some()
            }
            Piece::Integer(_) => {
                let complete = frame.byte_towards_end().is_none();
                self.stack.pop();
                complete && self.step(byte)
            }
            Piece::List(list) => self.step_list(list, byte),
        }
    }

    /// In a list's frame, `typed` holds the comma while the space after it is due.
    fn step_list(&mut self, list: &'a List, byte: u8) -> bool {
        let Some(frame) = self.stack.last_mut() else { return false };
        if frame.typed.pop().is_some() {
            frame.count += 1;
            self.push(&list.item);
            return byte == b' ';
        }
        let enough = frame.count >= *list.count.start();
        if byte == b']' {
            self.stack.pop();
            return enough;
        }
        if frame.count == *list.count.end() || (enough && self.hurried && frame.count > 0) {
            return false;
        }
        if frame.count > 0 {
            frame.typed.push(byte);
            return byte == b',';
        }
        frame.count = 1;
        self.push(&list.item);
        self.step(byte)
    }
}

impl Frame<'_> {
    /// `None` for an integer that is complete, since it has no closing byte of its own.
    fn byte_towards_end(&self) -> Option<u8> {
        match self.piece {
            Piece::OneOf(options) => shortest_rest(options, &self.typed)?.first().copied(),
            Piece::Text(_) if !self.typed.is_empty() => b"n\xA0\x80"
                .iter()
                .copied()
                .find(|byte| step_character(&mut self.typed.clone(), *byte)),
            Piece::Text(lengths) => Some(if self.count < *lengths.start() { b' ' } else { b'"' }),
            Piece::Integer(range) => {
                shortest_integer(range, &self.typed)?.as_bytes().get(self.typed.len()).copied()
            }
            Piece::List(_) if !self.typed.is_empty() => Some(b' '),
            Piece::List(list) if self.count >= *list.count.start() => Some(b']'),
            Piece::List(_) if self.count > 0 => Some(b','),
            Piece::List(list) => Cursor::new(&list.item).stack.last()?.byte_towards_end(),
        }
    }
}

fn shortest_rest<'a>(options: &'a [String], typed: &[u8]) -> Option<&'a [u8]> {
    let rests = options.iter().filter_map(|option| option.as_bytes().strip_prefix(typed));
    rests.min_by_key(|rest| rest.len())
}

/// Keeps an unfinished character or escape in `partial`. `\u` is left out, as any character
/// that a reply may hold can be written directly.
fn step_character(partial: &mut Vec<u8>, byte: u8) -> bool {
    partial.push(byte);
    let valid = match partial[..] {
        [b'\\'] => return true,
        [b'\\', escaped] => b"\"\\/nt".contains(&escaped),
        [..b' '] => false,
        _ => match std::str::from_utf8(partial) {
            Ok(_) => true,
            Err(error) => return error.error_len().is_none(),
        },
    };
    partial.clear();
    valid
}

/// The integer in `range` that is nearest zero among those that start with `typed`.
fn shortest_integer(range: &RangeInclusive<i128>, typed: &[u8]) -> Option<String> {
    let (low, high) = (*range.start(), *range.end());
    let (sign, digits, low, high) = match typed {
        [] => return Some(0.clamp(low, high).to_string()),
        [b'-', digits @ ..] => ("-", digits, (-high).max(1), -low),
        digits => ("", digits, low.max(0), high),
    };
    let (mut first, mut last) = match digits {
        [] => (low, low),
        [b'0'] => return (low == 0 && high >= 0).then(|| "0".into()),
        [b'1'..=b'9', ..] => std::str::from_utf8(digits).ok()?.parse().map(|n| (n, n)).ok()?,
        _ => return None,
    };
    while last < low {
        (first, last) = (first * 10, last * 10 + 9);
    }
    (first.max(low) <= high).then(|| format!("{sign}{}", first.max(low)))
}

fn free_values(piece: &Piece, items_begun: usize) -> (usize, usize) {
    match piece {
        Piece::OneOf(options) => (0, usize::from(options.len() > 1)),
        Piece::Text(_) => (1, 0),
        Piece::Integer(_) => (0, 1),
        Piece::List(list) => {
            // Even a list that may be empty is left room for one item.
            let due = (*list.count.start()).max(1).saturating_sub(items_begun);
            let each = list.item.iter().map(|piece| free_values(piece, 0)).fold((0, 0), add);
            (each.0.saturating_mul(due), each.1.saturating_mul(due))
        }
    }
}

fn add(a: (usize, usize), b: (usize, usize)) -> (usize, usize) {
    (a.0.saturating_add(b.0), a.1.saturating_add(b.1))
}
