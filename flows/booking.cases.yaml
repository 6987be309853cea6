- name: a booking is made
  now: &monday 2027-01-04T10:00:00
  caller: &books [say: tomorrow, say: "yes", say: Maria Lopez, say: maria at example dot com, say: "yes"]
  replies:
    - &free { body: { status: success, data: { 2027-01-05: [{ start: "2027-01-05T09:30:00.000Z" }] } } }
    - { status: 201, body: { status: success, data: { uid: abc } } }
  expect:
    said: ["Let me look at the calendar.", "One moment while I book that.", "booked for 2027-01-05 at 09:30"]
    vars: { email: maria@example.com, booking_status: 201 }

- name: the slot is taken meanwhile, and the day is then full
  now: *monday
  caller: *books
  replies: [*free, { status: 409 }, { body: { status: success, data: {} } }]
  expect: { said: ["could not get that time", "nothing free"], unsaid: ["You are booked"] }

- name: the booking gets no reply
  now: *monday
  caller: *books
  replies: [*free, { error: timed out }]
  expect: { said: ["could not confirm"], unsaid: ["You are booked"] }

- name: the time does not suit
  now: *monday
  caller: [say: tomorrow, say: "no"]
  replies: [*free]
  expect: { path: [ask_day, find_slots, pick, offer, decide, ask_day] }

- name: the calendar is out of reach
  now: *monday
  caller: [say: tomorrow, say: Please book me in for tomorrow]
  replies: [{ status: 503 }]
  expect: { path: [ask_day, find_slots, take_message, goodbye] }
