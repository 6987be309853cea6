# A conversation inside a flow: two languages, an added script, an approval, and fields sent after the call.
name: clinic
start: choose_language
answer_anytime: true
knowledge:
  - { question: Where can I park?, answer: "There is free parking behind the building." }
after_call:
  fields:
    day: { about: the day that the caller mentions, as: date }
  summary: true
  also:
    - notify: "Call from {{ caller.number or 'a withheld number' }}: {{ summary }}"
nodes:
  choose_language:
    collect: { prompt: "For English, press 1. Para español, pulse 2.", into: key, max_length: 1 }
    next: language
  language:
    branch:
      - when: { var: key, equals: 2 }
        also: [language: es]
        next: talk
      - else: talk
  talk:
    also:
      - include: prescriptions
      - steer: "Be brief and kind."
    converse:
      greeting: { en: "How can I help?", es: "¿En qué puedo ayudarle?" }
      transfer: "7001"
      exits:
        - when: { intent: "does the caller want a refund?", examples: ["I want my money back", "I was charged twice"] }
          next: ask_manager
    next: goodbye
  ask_manager:
    approve:
      question: "Put through a caller who says: {{ call.words }}"
      filler: { en: "Let me ask the manager.", es: "Voy a preguntar." }
      timeout: 1m
    next: manager
    refused: take_message
    no_answer: take_message
  manager: { transfer: "7009" }
  take_message:
    message: { prompt: { en: "Please leave a message for the manager.", es: "Deje un mensaje." }, for: manager }
    next: goodbye
  goodbye:
    hangup: { en: "Goodbye.", es: "Adiós." }
