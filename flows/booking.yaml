# Books the first free slot of a day in cal.com.
#   tipring connections add cal.com http --url https://api.cal.com --bearer
name: booking
fallback: take_message
vars: { event_type_id: 1 }
start: ask_day
nodes:
  ask_day:
    collect: { prompt: "Which day would you like to come in?", into: day, as: date }
    next: find_slots
  find_slots:
    tool:
      name: cal.com/slots
      with: { start: "{{ day }}", end: "{{ day | add_days(1) }}", event_type_id: "{{ event_type_id }}" }
      into: free
      filler: "Let me look at the calendar."
    next: pick
    failed: take_message
  pick:
    also:
      - set: { slot: "{{ free.data[day][0].start }}" }
    branch:
      - when: { var: slot, is_set: true }
        next: offer
      - else: full
  full: { say: "There is nothing free on that day.", next: ask_day }
  offer:
    collect: { prompt: "The first free time is {{ slot[11:16] }}. Shall I book it?", into: wanted, as: yes_no }
    next: decide
  decide:
    branch:
      - when: { var: wanted, equals: "yes" }
        next: ask_name
      - else: ask_day
  ask_name:
    collect: { prompt: "May I have your name?", into: name, as: name }
    next: ask_email
  ask_email:
    collect: { prompt: "And your email address?", into: email, as: email, confirm: true }
    next: book
  book:
    tool:
      name: cal.com/book
      with: { start: "{{ slot }}", name: "{{ name }}", email: "{{ email }}", event_type_id: "{{ event_type_id }}" }
      into: booking
      filler: "One moment while I book that."
    next: booked
    failed: why
  why:
    branch:
      - when: { any: [{ var: booking_status, equals: 400 }, { var: booking_status, equals: 409 }] }
        next: taken
      - else: unsure
  taken: { say: "Sorry, I could not get that time.", next: find_slots }
  # With no reply, the booking may or may not have been made. Staff see it in the outbox.
  unsure: { say: "I could not confirm the booking.", next: take_message }
  booked: { hangup: "You are booked for {{ day }} at {{ slot[11:16] }}. Goodbye." }
  take_message:
    message: "Please leave a message for the desk."
    next: goodbye
  goodbye: { hangup: "I have your message. Goodbye." }
