# A front desk in English, Spanish and French. It needs `tipring models pull --multilingual`,
# and a voice for each language in the setting `models.voices`.
answer_anytime: true
knowledge:
  - { question: "Is there parking?", answer: "Yes, behind the building." }
  - { question: "¿Hay aparcamiento?", answer: "Sí, detrás del edificio." }
  - { question: "Y a-t-il un parking ?", answer: "Oui, derrière le bâtiment." }
nodes:
  menu:
    collect: { prompt: "For English, press 1. For Spanish, 2. For French, 3.", into: key, input: keys, choices: ["1", "2", "3"], retries: 0 }
    next: choose
    no_input: ask
    no_match: ask
  choose:
    branch:
      - { when: { var: key, equals: "2" }, next: spanish }
      - { when: { var: key, equals: "3" }, next: french }
      - else: ask
  spanish: { language: es, next: ask }
  french: { language: fr, next: ask }
  ask:
    collect:
      prompt: { en: "How can I help?", es: "¿En qué puedo ayudarle?", fr: "Comment puis-je vous aider ?" }
      into: reason
    next: route
  route:
    branch:
      - { when: { intent: "is it about making an appointment?" }, next: day }
      - { when: { intent: "is it about paying a bill?" }, next: account }
      - else: message
  day:
    collect:
      prompt: { en: "Which day would suit you?", es: "¿Qué día le viene bien?", fr: "Quel jour vous conviendrait ?" }
      into: day
      as: date
    next: time
  time:
    collect:
      prompt: { en: "At what time?", es: "¿A qué hora?", fr: "À quelle heure ?" }
      into: time
      as: time
      confirm: true
    next: number
  account:
    collect:
      prompt: { en: "What is your account number?", es: "¿Cuál es su número de cuenta?", fr: "Quel est votre numéro de compte ?" }
      into: account
      as: digits
      length: 4
    next: number
  number:
    collect:
      prompt: { en: "What is your phone number?", es: "¿Cuál es su teléfono?", fr: "Quel est votre numéro de téléphone ?" }
      into: phone
      as: phone
    next: message
  message:
    message: { into: note }
    next: bye
  bye:
    hangup: { say: { en: Thank you. Goodbye., es: Gracias. Adiós., fr: Merci. Au revoir. } }
