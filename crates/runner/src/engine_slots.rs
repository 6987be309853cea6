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
    /// For a call that has no place yet: the slots that it waits for, and their limit.
    awaited: Option<(EngineSlots, usize)>,
}

impl EngineSlots {
    /// A slot, if fewer than `limit` are taken.
    pub fn take(&self, limit: usize) -> Option<EngineSlot> {
        let one_more = |taken| (taken < limit).then_some(taken + 1);
        self.0.fetch_update(SeqCst, SeqCst, one_more).ok()?;
        Some(EngineSlot {
            _guard: Some(Arc::new(SlotGuard(self.clone()))),
            awaited: None,
        })
    }

    /// For a call that must do without recognition and the language model until fewer than `limit` are taken.
    pub fn wait(&self, limit: usize) -> EngineSlot {
        EngineSlot {
            _guard: None,
            awaited: Some((self.clone(), limit)),
        }
    }
}

impl Drop for SlotGuard {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}

impl EngineSlot {
    /// Whether the call is still waiting for its place.
    pub fn is_keypad_only(&self) -> bool {
        self.awaited.is_some()
    }

    /// Takes the awaited place, if one is free. True once the call has its place.
    pub(super) fn claim(&mut self) -> bool {
        if let Some(slot) = (self.awaited.as_ref()).and_then(|(slots, limit)| slots.take(*limit)) {
            *self = slot;
        }
        !self.is_keypad_only()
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

    #[test]
    fn a_freed_slot_goes_to_one_waiting_call() {
        let slots = EngineSlots::default();
        let (taken, mut first, mut second) = (slots.take(1), slots.wait(1), slots.wait(1));
        assert!(!first.claim());
        drop(taken);
        assert!(first.claim() && !second.claim() && slots.take(1).is_none());
    }
}
