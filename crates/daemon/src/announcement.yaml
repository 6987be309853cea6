# What an extension is told. Only a key confirms it, since a voicemail may have answered.
name: announcement to staff
routing: strict
vars: { news: "" }
nodes:
  tell:
    collect:
      prompt: "This is the automated receptionist. {{ news }} Press 1 to confirm. To hear messages, press 2."
      into: confirmed
      input: keys
      choices: ["1", "2"]
      retries: 1
    next: route
    no_input: end
    no_match: end
  route:
    branch:
      - when: { var: confirmed, equals: "2" }
        next: staff
      - else: end
  staff: { staff: {}, next: end, failed: end }
  end: { hangup: Goodbye. }
