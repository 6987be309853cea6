//! The in-memory LRU cache of synthesised speech.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Over eight minutes of speech.
const MAX_BYTES: usize = 8 << 20;
/// Charged to each entry, so that pieces with no sound are bounded too.
const ENTRY_BYTES: usize = 128;

/// The pieces of every voice.
#[derive(Default)]
pub struct MemoryCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Each piece, with the value of `uses` when it was last used.
    pieces: HashMap<String, (Arc<[i16]>, u64)>,
    bytes: usize,
    uses: u64,
}

impl MemoryCache {
    /// A piece, if it is here.
    pub fn get(&self, piece: &str) -> Option<Arc<[i16]>> {
        let entries = &mut *self.entries();
        let (samples, used) = entries.pieces.get_mut(piece)?;
        entries.uses += 1;
        *used = entries.uses;
        Some(samples.clone())
    }

    /// Keeps a piece, in place of those that have gone longest unused.
    pub fn put(&self, piece: &str, samples: Arc<[i16]>) {
        let entries = &mut *self.entries();
        entries.remove(piece);
        entries.bytes += cost(piece, &samples);
        entries.uses += 1;
        entries
            .pieces
            .insert(piece.to_owned(), (samples, entries.uses));
        while entries.bytes > MAX_BYTES
            && let Some((oldest, _)) = entries.pieces.iter().min_by_key(|(_, (_, used))| used)
        {
            entries.remove(&oldest.clone());
        }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Entries {
    fn remove(&mut self, piece: &str) {
        if let Some((samples, _)) = self.pieces.remove(piece) {
            self.bytes -= cost(piece, &samples);
        }
    }
}

fn cost(piece: &str, samples: &[i16]) -> usize {
    ENTRY_BYTES + piece.len() + size_of_val(samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_unused_piece_makes_room() {
        let memory = MemoryCache::default();
        let two_fifths: Arc<[i16]> = vec![0; MAX_BYTES / 5].into();
        for piece in ["a", "b", "b"] {
            memory.put(piece, two_fifths.clone());
        }
        assert!(memory.get("a").is_some());
        memory.put("c", two_fifths);
        assert_eq!(
            ["a", "b", "c"].map(|piece| memory.get(piece).is_some()),
            [true, false, true]
        );
    }
}
