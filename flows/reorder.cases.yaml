- name: through the menu
  vars: { account: "40217" }
  caller:
    - say: For sales, press 1. For repeat orders, press 2.
    - say: Please enter your account number, followed by the pound key.
    - say: Thank you. Your order will ship on Monday.
  expect:
    outcome: hangup
    actions: ["pressed 2", "pressed 40217#", "will ship on Monday"]

- name: the menu has changed
  caller: [say: Our offices are closed.]
  expect: { actions: ["It last heard: Our offices are closed"] }

- name: nobody speaks
  caller: [silence: 20s]
  expect: { path: [hear_menu, lost, done] }
