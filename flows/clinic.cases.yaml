- name: a question is answered at any prompt
  caller: [say: Where do I park?, keys: "1", say: "That's all, goodbye"]
  expect: { said: ["free parking"], path: [choose_language, language, talk, goodbye] }

- name: in Spanish
  caller: [keys: "2", silence: 7s]
  expect: { said: ["¿En qué puedo ayudarle?", "no he oído nada"] }

- name: the added script's knowledge and intents count
  caller:
    - keys: "1"
    - say: How long does it take to get a repeat prescription?
    - say: I've run out of my pills and need a refill
    - say: Maria Lopez, ibuprofen
  expect: { said: ["two working days", "I have your request."], outcome: caller_hung_up }

- name: a person is asked for
  caller: [keys: "1", say: Can I talk to a real person please]
  expect: { to: "7001" }

- name: the manager agrees, and the day is sent on after the call
  now: 2027-01-04T10:00:00
  approvals: [approved]
  caller: [keys: "1", say: I want a refund for my appointment tomorrow]
  expect: { to: "7009", vars: { day: 2027-01-05 }, actions: ['"day":"2027-01-05"'] }

- name: the manager refuses
  approvals: [refused]
  caller: [keys: "1", say: You charged me twice, say: Please refund me]
  expect: { outcome: hangup, vars: { day: null } }

- name: nobody decides
  caller: [keys: "1", say: I'd like my money back]
  expect: { said: ["leave a message for the manager"] }
