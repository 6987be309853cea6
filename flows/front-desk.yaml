# A switchboard: puts callers through to the person or department that they ask for, or takes a
# message for them. 0, "repeat that" and emergencies need no node.
#   tipring directory import flows/people.csv
name: front-desk
start: ask
nodes:
  ask:
    collect: { prompt: "Thank you for calling. How can I help?", into: reason }
    next: named
    no_input: message
  # With no prompt, it looks in the last answer, and says nothing if that asks for nobody.
  named: { directory: who, next: wish, not_found: ask_who }
  wish:
    branch:
      - when: { var: reason, contains: message }
        next: message
      - else: connect
  ask_who:
    directory: { prompt: "Who would you like to speak to?", into: who }
    next: connect
    not_found: message
  connect: { say: "I'll try {{ who }}.", next: transfer }
  transfer: { transfer: { to: "{{ who }}", mode: warm }, failed: message }
  message:
    message: { prompt: "Please leave a message after the tone.", for: "{{ who or 'operator' }}" }
    next: goodbye
  goodbye: { hangup: "Thank you. Goodbye." }
