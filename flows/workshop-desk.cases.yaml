- name: a yes is not given to the opposite question
  caller: [say: Are you closed on Saturday?]
  expect: { said: [until noon], unsaid: ["Yes"] }

- name: a refusal tells the scope
  caller: [say: Should I sue the shop that sold it to me?]
  expect: { said: ["I can't help with that", repairs and opening hours] }

- name: a question about people is no wish to be put through
  caller: [say: Who is the manager?, say: Does anyone there speak French?]
  expect: { outcome: caller_hung_up, said: ["I don't have that information.", either] }

- name: an emergency is put through at once
  caller: [say: This is an emergency]
  expect: { said: [emergency services], to: "7001" }
