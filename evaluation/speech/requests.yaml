# For `tipring evaluate --only turns --only openings`. A request that is answered too soon lands in `detail`.
start: ask
retries: 0
nodes:
  ask: { collect: { prompt: "How can I help?", into: reason }, next: decide, no_match: other, no_input: other }
  decide:
    branch:
      - when: { intent: "does the caller want to make or change a booking?", examples: ["can I come in on Monday", "I have to reschedule", "put me down for a visit"] }
        next: bookings
      - when: { intent: "is it about money?", examples: ["there is a mistake on my statement", "I'd like to settle up", "how much is in my account"] }
        next: billing
      - when: { intent: "has something been lost?", examples: ["I can't find my card", "did I leave my coat with you", "it needs replacing"] }
        next: lost
      - when: { intent: "does the caller ask about opening hours?", examples: ["when do you shut", "are you there on Sundays"] }
        next: hours
      - when: { intent: "does the caller want a member of staff?", examples: ["is the owner about", "put me through to accounts"] }
        next: staff
      - else: other
  bookings: { say: Bookings., next: detail }
  billing: { say: Billing., next: detail }
  lost: { say: Lost property., next: detail }
  hours: { say: Opening hours., next: detail }
  staff: { say: Our staff., next: detail }
  other: { say: Front desk., next: detail }
  detail: { collect: { prompt: "What else should we know?", into: detail }, next: detail, no_match: detail, no_input: detail }
