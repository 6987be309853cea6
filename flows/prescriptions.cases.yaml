- name: a question, and then an order
  caller:
    - say: How many days does a repeat prescription take?
    - say: I have run out of my pills
    - say: Maria Lopez, ibuprofen
  expect: { said: ["two working days", "I have your request."] }

- name: what is not covered is not answered
  caller: [say: Do you sell stamps?]
  expect: { path: [ask, route, look_up, take_order] }
