start: welcome
retries: 100
nodes:
  welcome: { say: Good day., next: ask }
  ask: { collect: { into: callback, as: phone }, next: noted }
  noted: { say: Noted., next: ask }
