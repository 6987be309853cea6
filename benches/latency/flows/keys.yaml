start: welcome
retries: 100
nodes:
  welcome: { say: Good day., next: ask }
  ask: { collect: { into: choice, as: digits, length: 1, input: keys }, next: noted }
  noted: { say: Noted., next: ask }
