# A whole after-hours receptionist, with no graph.
name: after-hours
freeform:
  greeting: "Acme Dental is closed, and this is our automated receptionist. How can I help?"
  refuse: [medical advice]
  gather: { name: the caller's name, phone: a number to call back }
knowledge:
  - { question: When are you open?, answer: "We are open Monday to Friday, from 9 am to 5 pm." }
  - { question: Where can I park?, answer: "There is free parking behind the building." }
  - text: "A check-up costs $60."
