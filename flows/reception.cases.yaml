- name: sales, in other words
  caller:
    - say: It's Maria
    - say: I want to know your prices
  expect: { outcome: transfer, to: "7001", vars: { name: Maria }, said: ["Thanks Maria."] }

- name: support
  caller:
    - say: Maria
    - say: Support, please
  expect: { outcome: transfer, to: "7002" }

- name: anything else becomes a message
  caller:
    - say: Maria
    - say: I left my umbrella in the waiting room
    - say: It is a red one
  expect: { outcome: hangup, vars: { note: It is a red one } }

- name: support is busy
  transfers: [busy]
  caller:
    - say: Maria
    - say: I need support
    - say: Please call me back
  expect:
    path: [greet, ask_name, ask_reason, route, support, take_message, goodbye, end]

- name: a silent caller is let go
  caller: [{ silence: 2m }]
  expect: { outcome: hangup, path: [greet, ask_name, take_message], vars: { name: null } }
