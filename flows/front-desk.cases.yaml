- name: a nickname and a department
  directory: &people people.csv
  caller: [say: "Can I speak to Bob Smith in accounts, please?"]
  expect: { outcome: transfer, to: "201", vars: { who: Robert Smith in Accounts } }

- name: namesakes
  directory: *people
  caller: [say: "Is Mr Smith there?", say: "The one in sales"]
  expect: { to: "202", said: ["Robert Smith in Accounts, or Robert Smith in Sales?"] }

- name: a name that was misheard
  directory: *people
  caller: [say: "I have a question", say: "Prier Ramen", say: "Yes"]
  expect: { to: "2025550143", said: ["Did you mean Priya Raman?"] }

- name: an extension that is not answered
  directory: *people
  caller: [keys: "203", say: "Please call me back"]
  transfers: [no_answer]
  expect: { outcome: hangup, vars: { who: Siobhan Murphy } }

- name: spelled on the keypad
  directory: *people
  caller: [say: "I'd like to talk to Quentin", say: "Quentin Hodge", keys: "6877#", keys: "1"]
  expect: { to: "203" }

- name: nobody of that name
  directory: *people
  caller: [say: "Hello", say: "Quentin Hodge", say: "Hodge", say: "H O D G E"]
  expect: { path: [ask, named, ask_who, message], vars: { who: null } }

- name: the operator
  directory: *people
  caller: [say: "Could you repeat that?", keys: "0"]
  expect: { to: "200" }

- name: a message for someone, and then 0 in place of it
  directory: *people
  caller: [say: "I'd like to leave a message for Priya", keys: "0"]
  expect: { to: "200", vars: { who: Priya Raman } }

- name: urgent
  directory: *people
  caller: [say: "It's an emergency, our system is down"]
  expect: { to: "2025550143" }

- name: silence
  directory: *people
  caller: [silence: 40s]
  expect: { path: [ask, message] }
