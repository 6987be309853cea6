//! Counts the calls that use the engines, so that one too many does not slow the rest.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Counts the calls that use speech recognition or the language model. A clone shares the count.
#[derive(Clone, Default)]
pub struct EngineSlots(Arc<AtomicUsize>);

struct SlotGuard(EngineSlots);

/// A call's share of the engines, given up when it is dropped. The default is not counted.
#[derive(Clone, Default)]
pub struct EngineSlot {
    _guard: Option<Arc<SlotGuard>>,
    keypad_only: bool,
}

impl EngineSlots {
    /// A slot, if fewer than `limit` are taken.
    pub fn take(&self, limit: usize) -> Option<EngineSlot> {
        let (before, taken) = (self.0.fetch_add(1, SeqCst), SlotGuard(self.clone()));
        (before < limit).then(|| EngineSlot {
            _guard: Some(Arc::new(taken)),
            keypad_only: false,
        })
    }
}

impl Drop for SlotGuard {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}

impl EngineSlot {
    /// For a call that must do without recognition and the language model.
    pub const KEYPAD_ONLY: EngineSlot = EngineSlot {
        _guard: None,
        keypad_only: true,
    };

    /// Whether it is [`EngineSlot::KEYPAD_ONLY`].
    pub fn is_keypad_only(&self) -> bool {
        self.keypad_only
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_free_again_when_its_last_copy_is_dropped() {
        let slots = EngineSlots::default();
        let (first, _second) = (slots.take(2).unwrap(), slots.clone().take(2).unwrap());
        let copy = first.clone();
        drop(first);
        assert!(slots.take(2).is_none());
        drop(copy);
        assert!(slots.take(2).is_some());
    }
}
