- name: a parameter and the fields after the call are the caller's own
  now: 2027-01-04T10:00:00
  replies: [body: { free: 3 }]
  caller: [say: "This is Sam Ito. My wife Anna rang on Monday. Can I drop my bike off on Friday?"]
  expect:
    said: [Spoke Cycles, 3 stands]
    vars: { name: Sam Ito, day: 2027-01-08 }
    actions: ["Call from Sam Ito: Day wanted: 2027-01-08"]

- name: what the call does not hold stays empty
  replies: [status: 400]
  caller: [say: "My wife Anna asked me yesterday to book a repair"]
  expect: { vars: { name: null, day: null }, said: [front desk], actions: [Call from a customer] }

- name: a fixed query gives two passages
  caller: [say: What do you charge?]
  expect: { said: [$45, $90] }

- name: anything else is handed over
  caller: [say: Tell me about the weather, say: Could I speak to someone?]
  expect: { said: [front desk], to: "7001" }
