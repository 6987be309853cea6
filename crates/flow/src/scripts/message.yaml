# What a message asks first, so that the answers are stored with its first words.
open: { delete: callback, next: name }
name:
  collect:
    prompt:
      en: "May I have your name?"
      es: "¿Me dice su nombre?"
      fr: "Puis-je avoir votre nom ?"
      de: "Wie ist Ihr Name?"
    into: name
    as: name
    retries: 1
  next: number
  no_match: number
  no_input: record
number:
  branch:
    - when: { var: caller.number, is_set: true }
      next: same
    - else: other
same:
  collect:
    prompt:
      en: "Is the number you're calling from the best one to reach you on?"
      es: "¿El número desde el que llama es el mejor para localizarle?"
      fr: "Le numéro depuis lequel vous appelez est-il le meilleur pour vous joindre ?"
      de: "Erreichen wir Sie am besten unter der Nummer, von der Sie anrufen?"
    into: _same_number
    as: yes_no
    retries: 1
  next: same?
  no_match: other
  no_input: record
same?:
  branch:
    - when: { var: call.same_number, equals: "yes" }
      next: keep
    - else: other
keep: { set: { callback: "{{ caller.number }}" }, next: record }
other:
  collect:
    prompt:
      en: "What number should we call you back on?"
      es: "¿A qué número le devolvemos la llamada?"
      fr: "À quel numéro pouvons-nous vous rappeler ?"
      de: "Unter welcher Nummer sollen wir Sie zurückrufen?"
    into: callback
    as: phone
    confirm: true
  next: record
  no_match: record
  no_input: record
record: { next: <next, failed: <failed }
