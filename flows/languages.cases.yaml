- name: an appointment in Spanish
  caller:
    - keys: "2"
    - say: Hola, quisiera pedir una cita
    - say: el quince de abril de dos mil treinta
    - say: a las tres menos cuarto
    - say: Sí, claro
    - say: cuatro uno cinco, cinco cinco cinco, cero uno veintitrés
    - say: Es para una revisión.
  expect:
    said: [He entendido, Deje su mensaje, Adiós]
    vars: { day: "2030-04-15", time: "14:45", phone: "4155550123" }

- name: a bill in French, after a retry
  caller:
    - keys: "3"
    - say: Je ne veux pas de rendez-vous, je dois régler ma facture
    - say: Je ne sais plus
    - say: quarante-deux quatre-vingt-dix
    - keys: "4155550123#"
    - say: Merci de me rappeler.
  expect:
    said: ["je n'ai pas compris", Au revoir]
    vars: { account: "4290" }

- name: anything else is a message
  caller: [keys: "2", say: Mi impresora no funciona, say: Llámenme hoy.]
  expect: { path: [menu, choose, spanish, ask, route, message, bye] }

- name: English
  caller: [keys: "1", say: I need to pay my bill, keys: "4290", keys: "4155550123#", say: Please call me.]
  expect: { said: [Goodbye], vars: { account: "4290" } }

- name: a question in Spanish is answered from the Spanish knowledge
  caller: [keys: "2", say: "¿Tienen estacionamiento?"]
  expect: { said: ["Hay aparcamiento? Sí, detrás del edificio."], unsaid: [behind, derrière] }

- name: and one in French from the French
  caller: [keys: "3", say: "Y a-t-il un parking ?"]
  expect: { said: [derrière le bâtiment], unsaid: [behind, "parking?"] }

- name: silence at the menu is English
  caller: [silence: 12s]
  expect: { said: [How can I help] }

- name: and so is any other key
  caller: [keys: "7"]
  expect: { said: [How can I help] }
