# Asks for a PIN, checks it with the site's own server, and allows three tries.
#   tipring connections add accounts http --url https://accounts.example.com --bearer
name: pin
routing: strict
vars: { tries: 0 }
start: ask_pin
nodes:
  ask_pin:
    collect:
      prompt: "Please enter your four digit PIN, and then the pound key."
      into: pin
      as: digits
      input: keys
      length: 4
      ends_with: "#"
      secret: true
    next: check
    no_input: goodbye
    no_match: goodbye
  check:
    request:
      url: /verify
      via: accounts
      json: { phone: "{{ caller.number }}", pin: "{{ pin }}" }
      into: account
      filler: "Let me check that."
    next: balance
    failed: why
  why:
    branch:
      - when: { var: account_status, equals: 401 }
        also: [increment: { tries: 1 }]
        next: count
      - else: unavailable
  count:
    branch:
      - when: { var: tries, at_least: 3 }
        next: locked
      - else: wrong
  wrong: { say: "That PIN is not right.", next: ask_pin }
  balance: { say: "Your balance is ${{ account.balance }}.", next: goodbye }
  unavailable: { hangup: "I can't check PINs at the moment. Please call again later." }
  locked: { hangup: "That was the third try. Goodbye." }
  goodbye: { hangup: "Goodbye." }
