# A script that other flows add with `include`. When it runs out of nodes, the call goes back to them.
name: prescriptions
knowledge:
  - { question: How long does a repeat prescription take?, answer: "A repeat prescription is ready in two working days." }
start: ask
nodes:
  ask: { collect: { prompt: "What do you need?", into: need }, next: route }
  route:
    branch:
      - when: { intent: "does the caller want to order a refill?", examples: ["I need a refill", "I've run out of my tablets"] }
        next: take_order
      - else: look_up
  look_up: { answer: {}, next: ask, not_found: take_order }
  take_order:
    message: { prompt: "Please say your name and the medicine.", for: pharmacy }
    next: taken
  taken: { say: "I have your request." }
