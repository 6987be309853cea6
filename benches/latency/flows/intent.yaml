start: welcome
retries: 100
nodes:
  welcome: { say: Good day., next: ask }
  ask: { collect: { into: reason }, next: decide }
  decide:
    branch:
      - when: { intent: "does the caller want to make or change a booking?", examples: ["can I come in on Monday", "I have to reschedule", "put me down for a visit"] }
        next: bookings
      - when: { intent: "is it about money?", examples: ["there is a mistake on my statement", "I'd like to settle up", "how much is in my account"] }
        next: billing
      - when: { intent: "has something been lost?", examples: ["I can't find my card", "did I leave my coat with you", "it needs replacing"] }
        next: lost
      - when: { intent: "is the caller saying who they are?", examples: ["Mary Jones here", "hi, I'm Tom", "you are speaking to the surgery"] }
        next: introduced
      - when: { intent: "is the call over?", examples: ["nothing more, thank you", "bye for now", "enjoy your evening"] }
        next: finished
      - else: anything
  bookings: { say: Bookings., next: ask }
  billing: { say: Billing., next: ask }
  lost: { say: Lost property., next: ask }
  introduced: { say: Good to hear from you., next: ask }
  finished: { say: Take care., next: ask }
  anything: { say: Front desk., next: ask }
