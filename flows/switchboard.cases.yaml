- name: an order is tracked, and its status texted
  caller_id: "2025550123"
  tables: { orders: orders.csv }
  caller: [say: "yes", say: I want to know where my package is, say: one oh two three four]
  expect:
    said: ["That order is on its way."]
    actions: ["recording started", "sms to +12025550123: Order 10234 is on its way."]

- name: a withheld number is promised no text
  tables: { orders: orders.csv }
  caller: [say: "no", say: an order, keys: "10235"]
  expect: { outcome: hangup, said: ["being packed"], unsaid: ["text"] }

- name: a premium number is not texted
  caller_id: "19005550100"
  tables: { orders: orders.csv }
  caller: [say: "no", say: an order, keys: "10235"]
  expect: { unsaid: ["text"] }

- name: an unknown order goes to an advisor
  tables: { orders: orders.csv }
  caller: [keys: "2", say: my order, keys: "99999"]
  expect: { outcome: transfer, to: "7005" }

- name: a visit is noted
  caller_id: "2025550123"
  now: 2027-01-04T10:00:00
  caller: [say: sure, say: I'd like to make an appointment, say: tomorrow]
  expect: { vars: { day: 2027-01-05 }, actions: ["write to visits", "asks for a visit on 2027-01-05"] }

- name: a complaint is counted
  caller_id: "2025550123"
  vars: { contact.complaints: 2 }
  caller: [say: "no", say: I want to make a complaint]
  expect: { to: "7005", vars: { contact.complaints: 3 } }

- name: anything else goes to an advisor
  caller: [say: "no", say: what is the capital of Peru]
  expect: { to: "7005" }
