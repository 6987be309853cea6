# A graph with generated lines, parameters taken from the caller's words, and a hand-over.
# With `mode: freeform` the conversation at the top answers in its place, and the graph is kept.
name: workshop
mode: flow
freeform: { persona: The receptionist of a bicycle workshop }
knowledge:
  - text: A basic service costs $45.
  - text: A full service costs $90.
after_call:
  fields: { name: the caller's name, day: { about: the day that the caller wants to come, as: date } }
  also:
    - email: { to: desk@example.com, subject: "Call from {{ name or 'a customer' }}", text: "Day wanted: {{ day }}" }
requests:
  free_stands:
    takes: [day]
    request: { url: "https://workshop.example/stands", query: { day: "{{ day }}" } }
start: greet
nodes:
  greet:
    also: [steer: "Be brief and cheerful."]
    say:
      generate: "Greet the caller for Spoke Cycles."
      examples: ["Welcome to Spoke Cycles."]
    next: ask
  ask: { collect: { prompt: "How can I help?", into: need }, next: route }
  route:
    branch:
      - when: { intent: "does the caller want to bring a bike in?", examples: ["can I drop my bike off", "I'd like to book a repair"] }
        next: check
      - when: { intent: "is it about prices?", examples: ["how much is it", "what do you charge"] }
        next: prices
      - else: chat
  check:
    tool:
      name: free_stands
      fill: { day: { about: the day that the caller wants to come, as: date } }
      into: stands
      filler: { generate: "Tell them that you are checking the diary.", otherwise: "Let me check the diary." }
    next: tell
    failed: chat
  tell: { hangup: "We have {{ stands.free }} stands free. Goodbye." }
  prices: { answer: { query: "How much is a service?", count: 2 }, next: ask }
  chat: { handover: workshop-desk }
