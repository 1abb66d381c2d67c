//! Answers that are mostly numbers: the length of a JSON header in 8 bytes, the header, then the arrays that it places.

use serde_json::{Value, json};

/// Typed arrays must start at a multiple of their element's size.
const ALIGNMENT: usize = 8;

#[derive(Default)]
pub struct Packet(Vec<u8>);

impl Packet {
    /// Adds an array, and gives its start and length in bytes, for the header.
    pub fn add<const N: usize>(&mut self, elements: impl IntoIterator<Item = [u8; N]>) -> Value {
        let start = self.0.len().next_multiple_of(ALIGNMENT);
        self.0.resize(start, 0);
        elements.into_iter().for_each(|element| self.0.extend_from_slice(&element));
        json!([start, self.0.len() - start])
    }

    pub fn finish(self, header: &Value) -> Vec<u8> {
        let mut header = header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(ALIGNMENT), b' ');
        [&(header.len() as u64).to_le_bytes(), &header[..], &self.0].concat()
    }
}
