start: welcome
retries: 100
nodes:
  welcome: { say: Good day., next: ask }
  ask: { collect: { into: agrees, as: yes_no }, next: decide }
  decide:
    branch:
      - when: { var: vars.agrees, equals: "no" }
        next: refused
      - else: accepted
  accepted: { say: Glad to hear it., next: ask }
  refused: { say: Never mind., next: ask }
